// What host code tells the CPU device, so that it can report deadlocks and, in
// checked mode, faults in the use of shared memory.

#include "../Common/Lowering.h"
#include "kjit/Runtime/Cpu.h"
#include "kjit/Support/CheckedMode.h"

using namespace kjit;
using namespace kjit::lowering;
using llvm::dyn_cast;
using llvm::isa;
using runtime::AccessKind;
using runtime::CpuThread;
using runtime::OrderKind;

static void choose(Emitter &e, Value condition,
                   llvm::function_ref<void()> ifTrue,
                   llvm::function_ref<void()> ifFalse) {
  std::array arms{std::pair(e.addBlock(), ifTrue),
                  std::pair(e.addBlock(), ifFalse)};
  Block *done = e.addBlock();
  LLVM::CondBrOp::create(e, condition, arms[0].first, arms[1].first);
  for (auto [block, emit] : arms) {
    e.setInsertionPointToEnd(block);
    emit();
    LLVM::BrOp::create(e, ValueRange(), done);
  }
  e.setInsertionPointToEnd(done);
}

void Lowering::startWatching() {
  if (platform->runsPtx())
    return;
  waitLoops.emplace(e.module);
  binary.watchesSharedMemory = e.module->hasAttr(checkedAttribute);
  watchesAccesses =
      binary.watchesSharedMemory && (contains<kj::SharedOp>(e.module) ||
                                     contains<kj::DynamicSharedOp>(e.module));
  binary.threadsCooperate |= watchesAccesses;
}

void Lowering::markSite(Operation *op) {
  auto place = op->getLoc()->findInstanceOf<mlir::FileLineColLoc>();
  unsigned &site = watchedSites[place];
  if (place && !site) {
    binary.errorSites.push_back(
        {.location = {place.getFilename().str(), place.getLine(),
                      place.getColumn()}});
    site = binary.errorSites.size();
  }
  LLVM::StoreOp::create(
      e, e.i32(site),
      e.offsetBytes(hiddenArguments[0], e.i64(offsetof(CpuThread, site))));
}

template <typename Access>
void Lowering::reportAccess(Access op, AccessKind kind, Value stored) {
  AddressSpace space = op.getArray().getType().getSpace();
  if (space != AddressSpace::Shared && space != AddressSpace::Generic)
    return;
  markSite(op);
  ScalarType element = elementOf(op.getArray());
  int64_t bytes = element.part().bytes;
  Value first = elementAddress(op.getArray(), op.getIndices());
  for (int64_t part = 0; part * bytes < element.bytes; ++part) {
    Value bits = stored ? e.bitsOf(parts[stored][part]) : e.i64(0);
    e.callExternal("kjitCpuAccess", {},
                   {hiddenArguments[0], e.i32(int64_t(kind)),
                    e.offsetBytes(first, e.i64(part * bytes)), e.i32(bytes),
                    e.resize(bits, e.getI64Type())});
  }
}

void Lowering::reportOrder(OrderKind kind) {
  e.callExternal("kjitCpuOrder", {},
                 {hiddenArguments[0], e.i32(int64_t(kind))});
}

void Lowering::reportAccess(Operation *op) {
  using enum AccessKind;
  if (auto load = dyn_cast<kj::LoadOp>(op))
    reportAccess(load, Read);
  else if (auto hinted = dyn_cast<kj::HintedLoadOp>(op))
    reportAccess(hinted, isVolatileLoad(op) ? AtomicRead : Read);
  else if (auto store = dyn_cast<kj::StoreOp>(op))
    reportAccess(store, Write, store.getValue());
  else if (auto through = dyn_cast<kj::HintedStoreOp>(op))
    reportAccess(through, Write, through.getValue());
  else if (auto atomic = dyn_cast<kj::AtomicOp>(op))
    reportAccess(atomic,
                 atomic.getKind() == kj::AtomicKind::exchange && op->use_empty()
                     ? AtomicWrite
                     : AtomicUpdate);
  else if (isa<kj::FenceOp>(op))
    reportOrder(OrderKind::Release);
}

void Lowering::watchRound(const WaitLoops::Loop &loop) {
  Value hasChanged = e.zero(e.getI1Type());
  for (Value part : flatten(loop.state)) {
    Type word = e.getI64Type();
    Value now = isa<LLVM::LLVMPointerType>(part.getType())
                    ? LLVM::PtrToIntOp::create(e, word, part)
                    : e.resize(e.bitsOf(part), word);
    // In the first round it holds anything, which at worst causes a yield.
    Value slot = e.allocateInFrame(sizeof(runtime::U64));
    Value before =
        LLVM::FreezeOp::create(e, LLVM::LoadOp::create(e, word, slot));
    LLVM::StoreOp::create(e, now, slot);
    hasChanged = LLVM::OrOp::create(
        e, hasChanged, e.compare(LLVM::ICmpPredicate::ne, now, before));
  }
  choose(
      e, hasChanged, [&] { platform->endWait(); },
      [&] {
        markSite(loop.test);
        platform->startRoundOfWait();
      });
}

void Lowering::watchBefore(Operation *op) {
  if (!waitLoops)
    return;
  if (Block *block = op->getBlock(); op == &block->front()) {
    if (waitLoops->isExit(block))
      platform->endWait();
    if (const WaitLoops::Loop *loop = waitLoops->startingAt(block))
      watchRound(*loop);
  }
  if (waitLoops->mayRunWithin(op) && !waitLoops->isQuiet(op))
    platform->endWait();
  if (isa<kj::BarrierOp, kj::BarrierTallyOp, kj::GridBarrierOp, kj::SyncWarpOp,
          kj::ShuffleOp, kj::VoteOp, kj::MatchOp>(op))
    markSite(op);
  if (watchesAccesses)
    reportAccess(op);
}

void Lowering::watchAfter(Operation *op) {
  auto atomic = dyn_cast<kj::AtomicOp>(op);
  if (watchesAccesses && (atomic || isVolatileLoad(op)) && !op->use_empty())
    reportOrder(OrderKind::Acquire);
  if (!atomic || !waitLoops || !waitLoops->mayRunWithin(op))
    return;
  Value old = e.bitsOf(scalar(atomic));
  Value now = LLVM::LoadOp::create(
      e, old.getType(), elementAddress(atomic.getArray(), atomic.getIndices()),
      elementOf(atomic.getArray()).bytes, /*isVolatile=*/true);
  choose(
      e, e.compare(LLVM::ICmpPredicate::ne, old, now),
      [&] { platform->endWait(); }, [] {});
}
