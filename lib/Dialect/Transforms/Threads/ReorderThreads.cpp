// Gives a warp the launch's threads that touch neighbouring memory.
//
// Each of the launch's threads still runs once, on a real thread of its own and
// with its own positions. So only a kernel that counts on which threads share a
// block could tell.

#include "FlatIndex.h"
#include "Reshape.h"
#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Transforms/Passes.h"
#include "kjit/Dialect/Transforms/Remarks.h"
#include "kjit/Runtime/Cpu.h"
#include "kjit/Support/Text.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;
using runtime::warpSize;

namespace kjit::kj {
#define GEN_PASS_DEF_REORDERTHREADS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

/// The estimates are rough, and the user's choice wins where they are close.
static constexpr double worthwhile = 0.9;
/// A flat step also costs each thread two divisions.
static constexpr double worthDividing = 0.5;
static constexpr double worthCrossing = 0.6;
/// So many elements of 4 bytes fill a sector of memory.
static constexpr unsigned narrowest = 8;
/// With smaller blocks, a multiprocessor runs out of blocks before threads.
static constexpr unsigned smallest = 64;
static constexpr unsigned deepest = 64;

/// A size of at most `most` with which blocks cover `span` threads evenly.
static unsigned fit(unsigned span, unsigned most) {
  return span == LaunchFacts::longSpan
             ? most
             : llvm::divideCeil(span, llvm::divideCeil(span, most));
}

/// `spans` are along the real axes. With `isCrossed`, a warp takes four rows.
static std::array<uint16_t, 3> chooseBlock(FuncOp kernel,
                                           const LaunchFacts &facts,
                                           std::array<uint8_t, 3> spans,
                                           bool isCrossed = false) {
  // A small launch must not gather on fewer multiprocessors than it had.
  unsigned given = llvm::product_of(facts.block, 1U);
  unsigned volume =
      facts.largeGrid
          ? 256
          : std::clamp(llvm::bit_floor(given ? given : 128), warpSize, 256U);
  // Threads that are close in both directions tend to leave a loop together.
  unsigned width = !isCrossed && blocksOnCycles(kernel.getBody()).empty()
                       ? warpSize
                       : narrowest;
  unsigned x = fit(spans[0], spans[0] < LaunchFacts::longSpan ? volume : width);
  unsigned y = fit(spans[1], volume / x);
  unsigned z = fit(spans[2], std::min(volume / (x * y), deepest));
  x = std::max(x, fit(spans[0], llvm::bit_floor(volume / (y * z))));
  return {uint16_t(x), uint16_t(y), uint16_t(z)};
}

/// Whether a block of the launch wastes memory's sectors or a GPU's threads.
static bool isAwkward(const LaunchFacts &facts) {
  return facts.block[0] &&
         ((facts.block[0] < narrowest && facts.span[0] > facts.block[0]) ||
          (facts.largeGrid && llvm::product_of(facts.block, 1U) < smallest));
}

static std::string describe(const ThreadMapping &shape) {
  return concat("a warp runs along the launch's ", "xyz"[shape.order[0]],
                ", in blocks of ", shape.block[0], " by ", shape.block[1],
                " by ", shape.block[2]);
}

namespace {

struct ReorderThreads : kj::impl::ReorderThreadsBase<ReorderThreads> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    FuncOp kernel = kernelAmong(module);
    if (!kernel || !factsOf(module).smallGrid ||
        mappingOf(module).changesLaunch())
      return;
    Origins origins(module);
    if (findBondToBlock(module, origins))
      return;
    Dependence dependence(kernel, origins);
    Formulas formulas(kernel);
    Traffic traffic(kernel, dependence, formulas);
    if (exchangeAxes(kernel, traffic, formulas) ||
        undoFlatIndex(kernel, dependence, traffic) || mendBlock(kernel)) {
      noteApplied(kernel, Optimisation::ReorderThreads);
      ++numReordered;
    }
  }

  static bool exchangeAxes(FuncOp kernel, Traffic &traffic,
                           Formulas &formulas) {
    LaunchFacts facts = factsOf(kernel);
    SmallVector<unsigned, 3> axes = axesInUse(facts);
    if (axes.size() < 2 || !mayReshape(kernel))
      return false;
    // A warp lies along the first axis on which a block has several threads.
    const auto *lies = llvm::find_if(
        axes, [&](unsigned axis) { return facts.block[axis] != 1; });
    Move given = traffic.along(lies == axes.end() ? axes[0] : *lies);
    axes = traffic.rank(axes);
    Move best = traffic.along(axes[0]);
    bool gains = traffic.costOf(best) < worthwhile * traffic.costOf(given);
    // As in a transpose, where no one axis suits all accesses. A narrow warp
    // would write parts of sectors unless its rows are aligned.
    Move second = traffic.along(axes[1]);
    bool isCrossed =
        traffic.costOfEither(best, second) <
            worthCrossing * traffic.costOf(best) &&
        isAmong(facts.alignedRows, traffic.gainsMost(second, best).array);
    bool isAsGiven =
        given.axis == 0 && (!isCrossed || facts.block[0] == narrowest);
    if (!gains && (isAsGiven || !traffic.costOf(given)))
      return false;

    ThreadMapping shape{.order = completeOrder(axes)};
    const Access &access = traffic.gainsMost(gains ? given : second, best);
    std::array spans{facts.span[shape.order[0]], facts.span[shape.order[1]],
                     facts.span[shape.order[2]]};
    // The threads past the end of a short row have nothing to do.
    if (std::optional<unsigned> finest = finestAxisOf(access.array, facts);
        finest && (access.indices[*finest] - formulas.placeInGrid(best.axis))
                      .asConstant())
      spans[0] = std::clamp<int64_t>(formulas.extent(access.array, *finest)
                                         .asConstant()
                                         .value_or(spans[0]),
                                     1, spans[0]);
    shape.block = chooseBlock(kernel, facts, spans, isCrossed);
    kj::remark(
        access.op->getLoc(), "threads-reordered"_diag,
        concat(describe(shape), ", so that it touches neighbouring memory"));
    reshape(kernel, shape);
    return true;
  }

  static bool undoFlatIndex(FuncOp kernel, const Dependence &dependence,
                            Traffic &traffic) {
    Move given = traffic.along(0);
    double least = worthDividing * traffic.costOf(given);
    std::optional<FlatStep> best;
    for (FlatStep &step : findFlatSteps(kernel, dependence, traffic))
      if (double cost = traffic.costOf(step.move); cost < least) {
        least = cost;
        best = std::move(step);
      }
    if (!best)
      return false;
    kj::remark(traffic.gainsMost(given, best->move).op->getLoc(),
               "threads-reordered"_diag,
               concat("a warp takes threads ",
                      best->divisors.empty() ? "of neighbouring blocks"
                                             : "whose quotients are neighbours",
                      ", so that it touches neighbouring memory"));
    takeFlatStep(kernel, *best);
    return true;
  }

  static bool mendBlock(FuncOp kernel) {
    LaunchFacts facts = factsOf(kernel);
    if (!isAwkward(facts) || !mayReshape(kernel) || axesInUse(facts).empty())
      return false;
    ThreadMapping shape{.order = completeOrder(axesInUse(facts))};
    shape.block =
        chooseBlock(kernel, facts,
                    {facts.span[shape.order[0]], facts.span[shape.order[1]],
                     facts.span[shape.order[2]]});
    kj::remark(
        kernel.getLoc(), "threads-reordered"_diag,
        concat(describe(shape),
               ", since the launch's blocks are too narrow or too small"));
    reshape(kernel, shape);
    return true;
  }
};

} // namespace
