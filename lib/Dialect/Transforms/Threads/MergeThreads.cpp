// Lets one real thread do the work of several of the launch.
//
// A short kernel has too few loads in flight to fill the memory's bandwidth,
// and neighbours in a long one may load the same elements. Most of its threads
// take one path, which their positions decide. The new kernel tests that all
// its threads take that path, and then runs their copies of it in step, which
// is one of the orders in which a GPU may run threads. Otherwise it runs the
// old kernel once for each, as it does if one of them has a stray index.

#include "../Loops/Edits.h"
#include "../Loops/Sizes.h"
#include "InStep.h"
#include "MergeChoice.h"
#include "Selects.h"
#include "Straighten.h"
#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Transforms/Passes.h"
#include "kjit/Dialect/Transforms/Remarks.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_MERGETHREADS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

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
  // A member that fails leaves the others to run.
  for (ForOp inner : allLoopsOf(loop.getBody()))
    if (holdsIndexCheck(inner))
      flatten(inner);
  for (CheckOp check : collect<CheckOp>(loop))
    reportAndJump(check, loop.getContinue()->getBlock());
  return loop;
}

/// `path` is of `plain`, a copy of the kernel.
static void merge(FuncOp kernel, FuncOp plain, const CommonPath &path,
                  ThreadMapping mapping) {
  Value blocks = addParameter(kernel);
  keepPlaceForErrors(kernel);
  Value launchPlace = launchPlaceOf(kernel);
  ForOp loop = runInTurn(kernel, mapping, blocks);
  if (launchPlace)
    launchPlace.getDefiningOp()->moveBefore(loop);
  Block *inTurn = kernel.front().splitBlock(loop);
  ScalarBuilder b(kernel.getLoc(), kernel.getContext());
  b.setInsertionPointToEnd(&kernel.front());

  PlaceReads reads(plain, mapping.axis);
  std::vector<MergedThread> members;
  for (unsigned index = 0; index < mapping.factor; ++index) {
    members.push_back(
        {path, reads, placeOf(b, mapping, b.like(blocks, index), blocks)});
    members.back().copies.map(plain.getArguments(), kernel.getArguments());
    if (Value own = launchPlaceOf(plain))
      members.back().copies.map(own, launchPlace);
  }
  Value allDo = emitTest(b, kernel, members);
  protectDivisions(kernel.front());

  Block *inStep = startBlock(b, inTurn);
  emitInStep(b, members, inTurn);
  ReturnOp::create(b, ValueRange());
  b.setInsertionPointToEnd(&kernel.front());
  CondBranchOp::create(b, allDo, inStep, inTurn);
}

/// It may fail only by a stray index.
static bool isMergeable(FuncOp kernel) {
  return isPlain(kernel, /*mayFail=*/true) &&
         collect<RaiseOp>(kernel).empty() &&
         llvm::all_of(collect<CheckOp>(kernel), isIndexCheck);
}

namespace {

struct MergeThreads : kj::impl::MergeThreadsBase<MergeThreads> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    LaunchFacts facts = factsOf(module);
    FuncOp kernel = onlyKernelOf(module);
    if (!kernel || !facts.largeGrid || !facts.smallGrid || !facts.block[0] ||
        mappingOf(module).mergesThreads() || !hasRoomForMapping(kernel) ||
        !isMergeable(kernel) || sizeOf(kernel) > maxStraightened)
      return;
    bool keepsLoops = isLong(kernel);
    if (keepsLoops && !mayShareInLoop(kernel, Origins(module)))
      return;
    OwningOpRef<FuncOp> plain = kernel.clone();
    SymbolTable(module).insert(*plain);
    if (failed(prepare(*plain)))
      return;

    keepPlaceForErrors(*plain);
    Origins origins(module);
    Dependence dependence(*plain, origins);
    Formulas formulas(*plain);
    std::optional<CommonPath> path =
        findCommonPath(*plain, origins, dependence, formulas);
    std::optional<ThreadMapping> mapping =
        path ? chooseMerge(*plain, *path, dependence, formulas) : std::nullopt;
    if (!mapping)
      return;
    // Few threads take these, and their copies would take long to compile.
    if (keepsLoops)
      for (ForOp loop : allLoopsOf(kernel.getBody()))
        if (!outerLoopsOf(loop.getBody()).empty())
          loop.setUnroll(Unrolling::never);
    merge(kernel, *plain, *path, *mapping);
    ThreadMapping whole = mappingOf(module);
    whole.factor = mapping->factor;
    whole.axis = mapping->axis;
    whole.takesNeighbours = mapping->takesNeighbours;
    setMapping(module, whole);
    noteApplied(kernel, Optimisation::MergeThreads);
    kj::remark(
        kernel.getLoc(), "threads-merged"_diag,
        "one thread of the GPU does the work of several, so that more loads "
        "are in flight");
    ++numMerged;
  }

  /// Unrolls what loops it can, and removes the short branches.
  LogicalResult prepare(FuncOp function) {
    OpPassManager passes(FuncOp::getOperationName());
    passes.addPass(createSimplify());
    if (straighten(function))
      passes.addPass(createFormLoops());
    if (failed(runPipeline(passes, function))) {
      signalPassFailure();
      return failure();
    }
    turnBranchesIntoSelects(function);
    return success();
  }
};

} // namespace
