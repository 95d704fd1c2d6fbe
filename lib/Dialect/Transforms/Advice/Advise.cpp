// Remarks on what holds a kernel back at the launch that its module sketches.

#include "../Loops/Checks.h"
#include "Advice.h"
#include "kjit/Dialect/Analysis/Loops.h"
#include "kjit/Dialect/Analysis/Threads.h"
#include "kjit/Dialect/Transforms/Passes.h"
#include "kjit/Dialect/Transforms/Remarks.h"
#include "kjit/Dialect/Transforms/Sketch.h"
#include "kjit/Support/Text.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_ADVISE
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

std::string kj::nameOfArray(const LaunchSketch &launch, int64_t memory) {
  return memory < 0 ? "this array"
                    : concat("'", launch.arguments[memory].name, "'");
}

const char *kj::describe(Operation *obstacle) {
  return TypeSwitch<Operation *, const char *>(obstacle)
      .Case<BarrierOp, BarrierTallyOp, GridBarrierOp>(
          [](auto) { return "this barrier"; })
      .Case<SharedOp, DynamicSharedOp>([](auto) { return "this shared array"; })
      .Case([](PrintOp) { return "this print"; })
      .Case<RaiseOp, CheckOp>([](auto) { return "the error here"; })
      .Case([](CallOp) { return "this call, which is not inlined,"; })
      .Case([](AtomicOp) { return "this atomic, whose result is used,"; })
      .Case([](LoadOp) {
        return "this read, by which a loop might wait for another thread,";
      })
      .Case([](FenceOp) { return "this fence"; })
      .Case([](AllocOp) { return "this array on the heap"; })
      .Default([](Operation *op) {
        return seesNeighbours(op) ? "this operation of a warp"
                                  : "this operation";
      });
}

/// An axis of the launch along which a warp would waste far less.
static std::optional<unsigned> findBetterAxis(FuncOp kernel,
                                              const LaunchSketch &launch,
                                              const WarpTrace &trace) {
  for (unsigned axis : {1, 2})
    if (launch.grid[axis] * launch.block[axis] >= Touch::fewLanes &&
        wasteOf(traceTypicalWarp(kernel, launch, axis)) * 2 <= wasteOf(trace))
      return axis;
  return std::nullopt;
}

static void remarkOnExchange(FuncOp kernel, const LaunchSketch &launch,
                             const WarpTrace &trace) {
  // Blame must not fall on the barriers and tiles that kjit has added.
  auto module = kernel->getParentOfType<ModuleOp>();
  if (mappingOf(module).reshapes() || mappingOf(module).addedSharedBytes ||
      appliedIn(module).contains(Optimisation::CombineAtomics) ||
      !kernelAmong(module))
    return;
  std::optional<unsigned> axis = findBetterAxis(kernel, launch, trace);
  if (!axis)
    return;
  std::string gain = concat("a warp along ", "xyz"[*axis],
                            " would touch neighbouring memory, but ");
  std::string byHand = concat("exchange x and ", "xyz"[*axis], " yourself");
  double threads =
      llvm::product_of(launch.grid, 1.0) * llvm::product_of(launch.block, 1.0);
  if (Operation *bond = findBondToBlock(module, Origins(module)))
    kj::remark(bond->getLoc(), "mapping-forbidden"_diag,
               concat(gain, describe(bond),
                      " keeps kjit from reordering the threads; remove it, or ",
                      byHand));
  else if (threads < LaunchFacts::someThreads && !factsOf(kernel).span[0])
    kj::remark(kernel.getLoc(), "mapping-forbidden"_diag,
               concat(gain, "kjit reorders no launch of under ",
                      LaunchFacts::someThreads,
                      " threads; explain one of the size "
                      "that you will run, or ",
                      byHand));
}

/// A check that is left in by mistake is often all that stands in the way.
static void remarkOnMerging(FuncOp kernel, const WarpTrace &trace) {
  if (!factsOf(kernel).largeGrid || mappingOf(kernel).mergesThreads() ||
      trace.touches.empty())
    return;
  Operation *bond = nullptr;
  WalkResult walk = kernel.walk([&](Operation *op) {
    if (isIndexCheck(op))
      return WalkResult::advance();
    if (!isa<PrintOp, RaiseOp, CheckOp>(op))
      return isImpersonal(op) && !isa<ForOp>(op) ? WalkResult::advance()
                                                 : WalkResult::interrupt();
    bond = bond ? bond : op;
    return WalkResult::advance();
  });
  if (bond && !walk.wasInterrupted() && !hasFlatLoop(kernel.getBody()))
    kj::remark(bond->getLoc(), "mapping-forbidden"_diag,
               concat("a thread has too little to do to fill the memory's "
                      "bandwidth, but ",
                      describe(bond),
                      " keeps kjit from merging threads; remove it, or the "
                      "option that adds it"));
}

namespace {

struct Advise : kj::impl::AdviseBase<Advise> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    std::optional<LaunchSketch> launch = sketchOf(getOperation());
    FuncOp kernel =
        launch ? getOperation().lookupSymbol<FuncOp>(launch->entry) : FuncOp();
    if (!kernel)
      return;
    WarpTrace trace = traceTypicalWarp(kernel, *launch);
    if (remarkOnStrides(kernel, *launch, trace))
      remarkOnExchange(kernel, *launch, trace);
    else
      remarkOnMerging(kernel, trace);
    remarkOnContention(kernel, *launch, trace);
  }
};

} // namespace
