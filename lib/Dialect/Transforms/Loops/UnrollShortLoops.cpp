// Unrolls the short loops that LLVM would leave: the inner loop of a tile,
// which is over its limit, and `range(threadIdx.x, 1024, 256)`, whose number of
// rounds it does not take for a constant. LLVM makes the copies, which is
// quicker.

#include "Edits.h"
#include "Sizes.h"
#include "kjit/Dialect/Analysis/Ranges.h"
#include "kjit/Dialect/Transforms/Passes.h"
#include "kjit/Dialect/Transforms/Remarks.h"
#include "kjit/Support/Text.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_UNROLLSHORTLOOPS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

/// The most instructions of one unrolled nest, and of all those of a function.
static constexpr uint64_t nestBudget = 1200;
static constexpr uint64_t functionBudget = 8000;

namespace {

struct Plan {
  ForOp loop;
  int64_t rounds;
  bool mayEndSooner;
};

class Planner {
public:
  explicit Planner(FuncOp function) : function(function), formulas(function) {
    for (ForOp loop : outerLoopsOf(function.getBody()))
      visit(loop);
  }

  SmallVector<Plan> plans;

private:
  /// Gives the loop's size if it is to be unrolled.
  std::optional<uint64_t> visit(ForOp loop) {
    if (loop.getUnroll())
      return std::nullopt;
    uint64_t size = 1;
    uint64_t spent = 0;
    bool isStraight = !loop.hasBreaks();
    for (Operation &op : loop.getBody().getOps()) {
      auto inner = dyn_cast<ForOp>(op);
      std::optional<uint64_t> own = inner ? visit(inner) : ownSize(&op);
      isStraight &= own.has_value();
      size += own.value_or(0);
      spent += inner ? own.value_or(0) : 0;
    }
    std::optional<Plan> plan =
        isStraight && size <= nestBudget ? planFor(loop) : std::nullopt;
    if (!plan || !plan->rounds)
      return std::nullopt;
    size *= plan->rounds;
    if (size > nestBudget || size - spent > budget ||
        hasFlatLoop(loop.getBody()) || !canCopy(loop))
      return std::nullopt;
    budget -= size - spent;
    plans.push_back(*plan);
    return size;
  }

  std::optional<Plan> planFor(ForOp loop) {
    if (std::optional<int64_t> rounds = fixedRounds(loop, formulas))
      return Plan{loop, *rounds, false};
    // With a step of one, bounds that vary make the rounds vary as much.
    WideInt step = integerOf(loop.getStep()).value_or(0);
    if (step >= -1 && step <= 1)
      return std::nullopt;
    Polynomial distance = formulas.of(loop.getStop());
    distance = distance - formulas.of(loop.getStart());
    Interval distances = rangeOf(distance, loop->getBlock());
    if (distances.isEmpty())
      return std::nullopt;
    std::optional<int64_t> one = roundsOver(loop, distances.low);
    std::optional<int64_t> other = roundsOver(loop, distances.high);
    if (!one || std::abs(*one - *other) > 1)
      return std::nullopt;
    return Plan{loop, std::max(*one, *other), one != other};
  }

  /// Empty unless it is a constant and one small number, such as a thread's.
  Interval rangeOf(const Polynomial &distance, Block *block) {
    SmallVector<unsigned> symbols = distance.symbols();
    auto line = symbols.size() == 1 && distance.isExact
                    ? distance.linearIn(symbols[0])
                    : std::nullopt;
    if (!line)
      return {};
    Symbol symbol = formulas.symbol(symbols[0]);
    Interval values;
    if (symbol.kind == Symbol::Kind::Position) {
      values =
          Ranges::ofPosition(symbol.coordinate, symbol.axis, factsOf(function),
                             mappingOf(function).reshapes());
    } else if (symbol.kind != Symbol::Kind::Extent &&
               !symbol.isKnownAtLaunch()) {
      if (!ranges)
        ranges.emplace(function);
      values = ranges->at(symbol.value, block);
    }
    if (values.isEmpty() || !values.fits(dtype::int32))
      return {};
    auto [low, high] = std::minmax({values.low * *line->first.asConstant(),
                                    values.high * *line->first.asConstant()});
    return {low + *line->second.asConstant(),
            high + *line->second.asConstant()};
  }

  FuncOp function;
  Formulas formulas;
  std::optional<Ranges> ranges;
  uint64_t budget = functionBudget;
};

struct UnrollShortLoops : kj::impl::UnrollShortLoopsBase<UnrollShortLoops> {
  void runOnOperation() override {
    for (auto [loop, rounds, mayEndSooner] : Planner(getOperation()).plans) {
      kj::remark(loop.getLoc(), "loop-unrolled"_diag,
                 concat("this loop is unrolled: it has ",
                        mayEndSooner ? "up to " : "",
                        counted(rounds, "round")));
      if (constantOf(loop.getStart()) && constantOf(loop.getStop()))
        loop.setUnroll(Unrolling::fully);
      else
        countRounds(loop, rounds, mayEndSooner);
      noteApplied(getOperation(), Optimisation::ShortLoops);
      ++numUnrolled;
    }
  }
};

} // namespace
