// Lets one real thread do the work of several of the launch.
//
// A short kernel has too few loads in flight to fill the memory's bandwidth.
// Most of its threads take one path, which their positions decide. The new
// kernel tests that all its threads take that path, and then runs their copies
// of it in step, which is one of the orders in which a GPU may run threads.
// Otherwise it runs the old kernel once for each.

#include "../Loops/Edits.h"
#include "../Loops/Sizes.h"
#include "CommonPath.h"
#include "Places.h"
#include "Selects.h"
#include "kjit/Dialect/Analysis/Accesses.h"
#include "kjit/Dialect/Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_MERGETHREADS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

/// Past these, a thread has enough to do as it is.
static constexpr uint64_t maxInstructions = 400;
static constexpr unsigned maxAccesses = 80;
static constexpr unsigned maxScattered = 4;
static constexpr unsigned maxFactor = 4;
/// Of a kernel with its loops unrolled, before it is simplified.
static constexpr uint64_t maxUnrolled = 2000;

static uint64_t bytesOf(const Access &access) {
  return scalarTypeOf(access.array.getType().getElementType()).bytes;
}

/// A warp lies along x. So neighbours along it suit one thread only if their
/// stores become one, or else their loads; elsewhere they always do, and may
/// share loads.
static std::optional<ThreadMapping> chooseMapping(const CommonPath &path,
                                                  Accesses &accesses,
                                                  Formulas &formulas,
                                                  const LaunchFacts &facts) {
  SmallVector<Access, 2> stores;
  SmallVector<Access, 2> loads;
  bool hasAtomics = false;
  bool mayTakeNeighbours = !path.hasRival;
  uint64_t size = path.guards.size();
  unsigned count = 0;
  unsigned scattered = 0;
  uint64_t widest = 1;
  SmallVector<Operation *> ops(path.ops);
  for (Block *block : path.tail)
    llvm::append_range(ops, llvm::make_pointer_range(*block));
  for (Operation *op : ops) {
    std::optional<Access> access = accesses.of(op);
    // LLVM keeps a local array in registers, unless its indices vary.
    if (access && access->array.getDefiningOp<LocalOp>()) {
      if (!accesses.offsetOf(*access).asConstant())
        return std::nullopt;
      continue;
    }
    size += ownSize(op);
    if (!access)
      continue;
    ++count;
    std::optional<Polynomial> stride =
        accesses.strideAlong(0, accesses.offsetOf(*access));
    bool moves = !stride || !stride->terms.empty();
    if (isa<AtomicOp>(op)) {
      hasAtomics = true;
      // Unless they will be combined, scattered atomics are what a kernel waits
      // for, and a warp's are quickest side by side.
      if (!stride && (!digitOf(facts.targetSizes, access->array) ||
                      ++scattered > maxScattered))
        return std::nullopt;
      mayTakeNeighbours &= !moves || !stride;
      continue;
    }
    widest = std::max(widest, bytesOf(*access));
    bool isInTail = llvm::is_contained(path.tail, op->getBlock());
    if (isa<StoreOp>(op)) {
      mayTakeNeighbours &= !isInTail;
      stores.push_back(std::move(*access));
    } else if (moves && !isInTail) {
      loads.push_back(std::move(*access));
    }
  }
  if ((stores.empty() && (!hasAtomics || loads.empty())) ||
      size > maxInstructions || count > maxAccesses)
    return std::nullopt;

  uint8_t factor =
      std::clamp<uint64_t>(LaunchFacts::alignment / widest, 2, maxFactor);
  auto widens = [&](const Access &access) {
    Polynomial offset = accesses.offsetOf(access);
    std::optional<Polynomial> stride = accesses.strideAlong(0, offset);
    return stride && stride->asConstant() == bytesOf(access) &&
           accesses.alignmentOf(access.array,
                                offset - *stride * formulas.placeInGrid(0)) >=
               bytesOf(access) * factor;
  };
  if (mayTakeNeighbours &&
      llvm::all_of(stores.empty() ? loads : stores, widens))
    return ThreadMapping{.factor = factor, .takesNeighbours = true};
  // Only such an axis is known to have several blocks.
  for (uint8_t axis : {2, 1, 0})
    if (facts.block[axis] > 1)
      return ThreadMapping{
          .factor = factor, .axis = axis, .takesNeighbours = axis != 0};
  return std::nullopt;
}

/// That of the launch's thread which is the real one's member of that number.
static Place placeOf(ScalarBuilder &b, ThreadMapping mapping, Value member,
                     Value blocks) {
  Value size = blockSize(b, mapping.axis);
  Value factor = b.like(member, mapping.factor);
  if (!mapping.takesNeighbours) {
    Value thread = b.position(Coordinate::thread_idx, mapping.axis);
    Value block = scaleAndAdd(
        b, b.position(Coordinate::block_idx, mapping.axis), factor, member);
    return {scaleAndAdd(b, block, size, thread), thread, block, blocks};
  }
  Value inGrid =
      scaleAndAdd(b, realPlaceInGrid(b, mapping.axis), factor, member);
  return placeAt(b, inGrid, size, blocks);
}

namespace {

/// One thread's copy of the path.
struct Member {
  /// Copies the value, after those of its operands that have no copy yet.
  Value copy(ScalarBuilder &b, Value value) {
    value = path.arguments.lookup_or(value, value);
    if (copies.contains(value))
      return copies.lookup(value);
    if (Value position = reads.valueAt(b, value, place))
      copies.map(value, position);
    else
      copy(b, value.getDefiningOp());
    return copies.lookup(value);
  }

  void copy(ScalarBuilder &b, Operation *op) {
    SmallVector<Value, 4> operands;
    for (Value used : op->getOperands())
      operands.push_back(copy(b, used));
    b.clone(*op, copies)->setOperands(operands);
  }

  void run(ScalarBuilder &b, Operation *op) {
    if (op->getNumResults())
      copy(b, op->getResult(0));
    else
      copy(b, op);
  }

  /// Leaves the builder where its ways have met again.
  void runTail(ScalarBuilder &b) {
    Block *head = b.getInsertionBlock();
    Block *end = startBlock(b, head->getNextNode());
    for (Block *block : path.tail) {
      Block *own = startBlock(b, end, block->getArgumentTypes());
      copies.map(block, own);
      copies.map(block->getArguments(), own->getArguments());
    }
    b.setInsertionPointToEnd(head);
    run(b, path.fork);
    for (Block *block : path.tail) {
      b.setInsertionPointToEnd(copies.lookup(block));
      for (Operation &op : *block)
        if (isa<ReturnOp>(op))
          BranchOp::create(b, ValueRange(), end);
        else
          run(b, &op);
    }
    b.setInsertionPointToEnd(end);
  }

  const CommonPath &path;
  const PlaceReads &reads;
  Place place;
  IRMapping copies;
};

} // namespace

/// Whether all members take the path. A guard may have no meaning unless those
/// before it hold, so one is left out only if an earlier one implies it.
static Value emitTest(ScalarBuilder &b, FuncOp kernel, const CommonPath &path,
                      MutableArrayRef<Member> members) {
  Formulas formulas(kernel);
  // The least constant that has been tested with each rest of a margin.
  std::map<decltype(Polynomial::terms), int64_t> least{{{}, 0}};
  auto isNew = [&](Polynomial margin) {
    int64_t constant = margin.terms[{}];
    margin.terms.erase(Polynomial::Product());
    auto [known, isFirst] =
        least.try_emplace(std::move(margin.terms), constant);
    return isFirst ||
           constant <
               std::exchange(known->second, std::min(known->second, constant));
  };

  // If the last is in the grid, all are.
  const Place &last = members.back().place;
  Value allDo = b.compare(Comparison::Lt, last.block, last.blocks);
  for (auto [condition, holds] : path.guards)
    // The last and then the first imply the most.
    for (size_t turn = 0; turn < members.size(); ++turn) {
      Value own =
          members[turn ? turn - 1 : members.size() - 1].copy(b, condition);
      SmallVector<Polynomial, 2> margins = formulas.marginsOf(own, holds);
      if (margins.empty() || llvm::count_if(margins, isNew))
        allDo = b.both(allDo, holds ? own : b.negation(own));
    }
  return allDo;
}

/// Makes the kernel run its code once for each member, and gives that loop.
static ForOp runInTurn(FuncOp kernel, ThreadMapping mapping, Value blocks) {
  PlaceReads reads(kernel, mapping.axis);
  ForOp loop = repeatKernel(kernel);
  loop.getStopMutable().set(ScalarBuilder(loop).like(blocks, mapping.factor));
  loop.setUnroll(Unrolling::never);
  auto enter = cast<BranchOp>(loop.getBody().front().back());
  ScalarBuilder b(enter);
  Place place = placeOf(b, mapping, loop.getCounter(), blocks);
  CondBranchOp::create(b, b.compare(Comparison::Lt, place.block, blocks),
                       enter.getDest(), loop.getContinue()->getBlock());
  enter.erase();
  reads.replace(place);
  return loop;
}

/// `path` is of `plain`, a copy of the kernel.
static void merge(FuncOp kernel, FuncOp plain, const CommonPath &path,
                  ThreadMapping mapping) {
  Value blocks = addParameter(kernel);
  Block *inTurn = kernel.front().splitBlock(runInTurn(kernel, mapping, blocks));
  ScalarBuilder b(kernel.getLoc(), kernel.getContext());
  b.setInsertionPointToEnd(&kernel.front());

  PlaceReads reads(plain, mapping.axis);
  SmallVector<Member, maxFactor> members;
  for (unsigned index = 0; index < mapping.factor; ++index) {
    members.push_back(
        {path, reads, placeOf(b, mapping, b.like(blocks, index), blocks)});
    members.back().copies.map(plain.getArguments(), kernel.getArguments());
  }
  Value allDo = emitTest(b, kernel, path, members);
  protectDivisions(kernel.front());

  Block *inStep = startBlock(b, inTurn);
  for (Operation *op : path.ops)
    for (Member &member : members)
      member.run(b, op);
  if (path.fork)
    for (Member &member : members)
      member.runTail(b);
  ReturnOp::create(b, ValueRange());
  b.setInsertionPointToEnd(&kernel.front());
  CondBranchOp::create(b, allDo, inStep, inTurn);
}

namespace {

struct MergeThreads : kj::impl::MergeThreadsBase<MergeThreads> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    LaunchFacts facts = factsOf(module);
    FuncOp kernel = onlyKernelOf(module);
    if (!kernel || !facts.largeGrid || !facts.smallGrid || !facts.block[0] ||
        mappingOf(module).mergesThreads() || !hasRoomForMapping(kernel) ||
        !isPlain(kernel) || sizeOf(kernel) > maxUnrolled)
      return;
    OwningOpRef<FuncOp> plain = kernel.clone();
    SymbolTable(module).insert(*plain);
    if (!straighten(*plain))
      return;

    Origins origins(module);
    Dependence dependence(*plain, origins);
    Formulas formulas(*plain);
    Accesses accesses(*plain, dependence, formulas);
    std::optional<CommonPath> path =
        findCommonPath(*plain, dependence, formulas);
    std::optional<ThreadMapping> mapping =
        path ? chooseMapping(*path, accesses, formulas, facts) : std::nullopt;
    if (!mapping)
      return;
    merge(kernel, *plain, *path, *mapping);
    ThreadMapping whole = mappingOf(module);
    whole.factor = mapping->factor;
    whole.axis = mapping->axis;
    whole.takesNeighbours = mapping->takesNeighbours;
    setMapping(module, whole);
    noteApplied(kernel, Optimisation::MergeThreads);
    ++numMerged;
  }

  /// Unrolls the loops, and removes the short branches. It fails if a loop is
  /// left that would keep a thread busy.
  bool straighten(FuncOp function) {
    unrollFixedLoops(function.getBody(), maxUnrolled - sizeOf(function));
    SmallVector<ForOp> loops = allLoopsOf(function.getBody());
    if (!llvm::all_of(loops, std::mem_fn(&ForOp::getEdge)))
      return false;
    llvm::for_each(loops, flatten);
    OpPassManager passes(FuncOp::getOperationName());
    passes.addPass(createSimplify());
    if (failed(runPipeline(passes, function))) {
      signalPassFailure();
      return false;
    }
    turnBranchesIntoSelects(function);
    return true;
  }
};

} // namespace
