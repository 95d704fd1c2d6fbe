#include "GridBarrier.h"

using namespace kjit;
using namespace kjit::lowering;
using Predicate = LLVM::ICmpPredicate;

// The launch's word. Between barriers and after the kernel its counts are zero,
// which is what CUDA's own grid barrier expects of it.
static constexpr int64_t oneArrived = 1;
static constexpr int64_t goneShift = 16;
static constexpr int64_t oneGone = int64_t(1) << goneShift;
static constexpr int64_t phaseBit = int64_t(1) << 31;

// The block's words, in shared memory.
static constexpr int64_t endedThreads = 0;
static constexpr int64_t chosenThread = 1;

static constexpr auto relaxed = LLVM::AtomicOrdering::monotonic;
static constexpr unsigned wordBytes = 4;

static Value load(Emitter &e, Value address) {
  return LLVM::LoadOp::create(e, e.getI32Type(), address, wordBytes,
                              /*isVolatile=*/true);
}

static void store(Emitter &e, Value value, Value address) {
  LLVM::StoreOp::create(e, value, address, wordBytes, /*isVolatile=*/true);
}

void GridBarrier::when(Value condition, llvm::function_ref<void()> body) {
  Block *then = e.addBlock();
  Block *after = e.addBlock();
  LLVM::CondBrOp::create(e, condition, then, after);
  e.setInsertionPointToEnd(then);
  body();
  LLVM::BrOp::create(e, ValueRange(), after);
  e.setInsertionPointToEnd(after);
}

Value GridBarrier::add(Value address, Value amount) {
  Value old =
      LLVM::AtomicRMWOp::create(e, LLVM::AtomicBinOp::add, address, amount,
                                relaxed, platform.atomicScope());
  return LLVM::AddOp::create(e, old, amount);
}

Value GridBarrier::blockWord(int64_t index) {
  return e.offsetBytes(platform.sharedBuffer("kjit$grid",
                                             KernelInfo::gridBarrierSharedBytes,
                                             wordBytes),
                       e.i32(index * wordBytes));
}

Value GridBarrier::count(kj::Coordinate size) {
  Value product = platform.position(size, 0);
  for (unsigned axis : {1, 2})
    product = LLVM::MulOp::create(e, product, platform.position(size, axis));
  return product;
}

void GridBarrier::fence() {
  LLVM::FenceOp::create(e, LLVM::AtomicOrdering::acq_rel,
                        platform.atomicScope());
}

Value GridBarrier::arrive(int64_t amount) {
  fence();
  Value address = platform.gridWord();
  Value word = add(address, e.i32(amount));
  Value counts = LLVM::AndOp::create(e, word, e.i32(phaseBit - 1));
  Value arrived = LLVM::AndOp::create(e, word, e.i32(oneGone - 1));
  Value gone = LLVM::LShrOp::create(e, counts, e.i32(goneShift));
  when(e.compare(Predicate::eq, LLVM::AddOp::create(e, arrived, gone),
                 count(kj::Coordinate::grid_dim)),
       [&] {
         Value cleared = e.select(e.isNonZero(arrived), arrived, counts);
         add(address, LLVM::SubOp::create(e, e.i32(phaseBit), cleared));
       });
  return word;
}

LLVM::LLVMFuncOp GridBarrier::start(StringRef name) {
  LLVM::LLVMFuncOp function = e.startFunction(
      name, {}, platform.hiddenParameters(), LLVM::Linkage::Internal);
  function.setAlwaysInline(true);
  platform.enter(function, function.getArguments());
  return function;
}

void GridBarrier::defineEnter() {
  enterFunction = start("kjit$grid_enter");
  when(e.compare(Predicate::eq, threadInBlock(e, platform), e.i32(0)),
       [&] { store(e, e.i32(0), blockWord(endedThreads)); });
  platform.barrier();
  LLVM::ReturnOp::create(e, ValueRange());
}

void GridBarrier::defineSync() {
  syncFunction = start("kjit$grid_sync");
  Value self = threadInBlock(e, platform);
  Value firstIsAlive = e.isNonZero(
      platform.tally(kj::Tally::any, e.compare(Predicate::eq, self, e.i32(0))));
  Block *elect = e.addBlock();
  Block *elected = e.addBlock(e.getI32Type());
  LLVM::CondBrOp::create(e, firstIsAlive, elected, e.i32(0), elect,
                         ValueRange());

  e.setInsertionPointToEnd(elect);
  LLVM::AtomicRMWOp::create(e, LLVM::AtomicBinOp::xchg, blockWord(chosenThread),
                            self, relaxed, platform.atomicScope());
  platform.barrier();
  LLVM::BrOp::create(e, load(e, blockWord(chosenThread)), elected);

  e.setInsertionPointToEnd(elected);
  when(e.compare(Predicate::eq, self, elected->getArgument(0)), [&] {
    Value before = arrive(oneArrived);
    Block *poll = e.addBlock();
    Block *released = e.addBlock();
    LLVM::BrOp::create(e, ValueRange(), poll);
    e.setInsertionPointToEnd(poll);
    platform.startRoundOfWait();
    Value change = LLVM::XOrOp::create(e, load(e, platform.gridWord()), before);
    LLVM::CondBrOp::create(e, e.compare(Predicate::slt, change, e.i32(0)),
                           released, poll);
    e.setInsertionPointToEnd(released);
    platform.endWait();
    fence();
  });
  platform.barrier();
  LLVM::ReturnOp::create(e, ValueRange());
}

void GridBarrier::defineLeave() {
  leaveFunction = start("kjit$grid_leave");
  platform.fence(kj::FenceScope::block);
  when(e.compare(Predicate::eq, add(blockWord(endedThreads), e.i32(1)),
                 count(kj::Coordinate::block_dim)),
       [&] { arrive(oneGone); });
  LLVM::ReturnOp::create(e, ValueRange());
}

void GridBarrier::define() {
  if (!contains<kj::GridBarrierOp>(e.module))
    return;
  defineEnter();
  defineSync();
  defineLeave();
}

void GridBarrier::sync(ValueRange hidden) {
  LLVM::CallOp::create(e, syncFunction, hidden);
}

static bool reachesBarrier(kj::FuncOp kernel) {
  llvm::SetVector<Operation *> functions;
  functions.insert(kernel);
  for (size_t next = 0; next < functions.size(); ++next) {
    if (contains<kj::GridBarrierOp>(functions[next]))
      return true;
    functions[next]->walk([&](kj::CallOp call) {
      for (auto callee : kernel->getBlock()->getOps<kj::FuncOp>())
        if (callee.getName() == call.getCallee())
          functions.insert(callee);
    });
  }
  return false;
}

void GridBarrier::track(kj::FuncOp original, LLVM::LLVMFuncOp kernel) {
  if (!syncFunction || !reachesBarrier(original))
    return;
  mlir::OpBuilder::InsertionGuard guard(e);
  ValueRange hidden =
      kernel.getArguments().take_front(enterFunction.getNumArguments());
  // Inlining the call must not move an alloca out of the entry block.
  auto first = llvm::find_if(kernel.front(), [](Operation &op) {
    return !llvm::isa<LLVM::AllocaOp, LLVM::ConstantOp>(op);
  });
  e.setInsertionPoint(&*first);
  e.setLoc(first->getLoc());
  LLVM::CallOp::create(e, enterFunction, hidden);
  kernel.walk([&](LLVM::ReturnOp exit) {
    e.setInsertionPoint(exit);
    e.setLoc(exit.getLoc());
    LLVM::CallOp::create(e, leaveFunction, hidden);
  });
}
