// Splits loops over a clamped window into an interior and an edge.
//
// `range(max(i - 2, 0), min(i + 3, n))` runs five times, but near the ends of
// the array. The loops are copied, under a test that no clamp takes effect.
// There each clamp equals one of its operands, which stands for it in the copy.

#include "CheckEnds.h"
#include "Edits.h"
#include "Sizes.h"
#include "kjit/Dialect/Analysis/Dependence.h"
#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Transforms/Passes.h"
#include "kjit/Dialect/Transforms/Remarks.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_SPLITINTERIOR
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

/// The most instructions of an interior once it is unrolled, and of all the
/// interiors of a function.
static constexpr uint64_t nestBudget = 1400;
static constexpr uint64_t functionBudget = 5600;
/// How far a value is followed to what it is made of.
static constexpr unsigned maxDepth = 24;

/// For each clamp, the operand that it gives.
using Choices = DenseMap<Operation *, unsigned>;

namespace {

/// A loop that goes up by one.
struct Window {
  ForOp loop;
  /// In the interior.
  int32_t rounds;
};

/// Guesses what the clamps give away from the edges. A guess is tested at run
/// time, so a wrong one costs only time.
class Interior {
public:
  /// Whether a value differs among threads or rounds, as an edge does not.
  using Moves = function_ref<bool(Value)>;

  Interior(FuncOp function, Moves moves)
      : moves(moves),
        formulas(function, [this](Value value) { return guess(value); }) {}

  /// Adds the windows of a nest, and gives its unrolled size: more than the
  /// budget unless every loop in it is a window.
  uint64_t collect(ForOp loop) {
    std::optional<int32_t> rounds =
        loop.getDirection() == Direction::up &&
                integerOf(loop.getStep()) == 1 && !loop.getUnroll()
            ? leadOf(loop.getStop(), loop.getStart())
            : std::nullopt;
    if (rounds.value_or(0) < 1 || hasFlatLoop(loop.getBody()))
      return nestBudget + 1;
    windows.push_back({loop, *rounds});
    uint64_t size = ownSize(loop);
    for (Operation &op : loop.getBody().getOps())
      size += isa<ForOp>(op) ? collect(cast<ForOp>(op)) : ownSize(&op);
    return std::min(size * *rounds, nestBudget + 1);
  }

  SmallVector<Window> windows;
  Choices choices;

private:
  std::optional<int32_t> leadOf(Value one, Value other) {
    Polynomial first = formulas.of(one);
    std::optional<int64_t> lead = (first - formulas.of(other)).asConstant();
    return lead ? std::optional(int32_t(*lead)) : std::nullopt;
  }

  std::optional<unsigned> choose(Operation *op) {
    // A negative index counts from the end.
    if (auto select = dyn_cast_if_present<SelectOp>(op)) {
      auto test = select.getCondition().getDefiningOp<CmpOp>();
      bool wraps = test && test.getComparison() == Comparison::Lt &&
                   test.getLhs().getType().isSignedInteger() &&
                   integerOf(test.getRhs()) == 0 &&
                   leadOf(test.getLhs(), select.getFalseValue()) == 0;
      return wraps ? std::optional(2U) : std::nullopt;
    }
    if (!isa_and_present<MinOp, MaxOp>(op))
      return std::nullopt;
    Value left = op->getOperand(0);
    Value right = op->getOperand(1);
    if (std::optional<int32_t> lead = leadOf(left, right))
      return (*lead > 0) != isa<MaxOp>(op);
    return moves(left) != moves(right) ? std::optional<unsigned>(moves(right))
                                       : std::nullopt;
  }

  Value guess(Value value) {
    Operation *op = value.getDefiningOp();
    std::optional<unsigned> choice = choose(op);
    return choice ? op->getOperand(choices[op] = *choice) : Value();
  }

  Moves moves;
  Formulas formulas;
};

/// Computes values before a nest, as they are if no clamp takes effect.
class Unclamper {
public:
  /// Hears of each clamp that is left out, with its operands as computed here.
  using OnClamp = function_ref<void(Operation *, ArrayRef<Value>)>;

  Unclamper(ScalarBuilder &b, const Invariants &invariants,
            const Choices &choices, OnClamp onClamp)
      : b(b), invariants(invariants), choices(choices), onClamp(onClamp) {}

  Value compute(Value value, unsigned depth = maxDepth) {
    Operation *op = value.getDefiningOp();
    bool isOutside = invariants.isOutside(value);
    if (copies.contains(value) || !isComputation(op) || (isOutside && !depth))
      return copies.lookupOrDefault(value);
    SmallVector<Value, 4> operands;
    for (Value used : op->getOperands())
      operands.push_back(compute(used, depth - isOutside));
    if (auto choice = choices.find(op); choice != choices.end()) {
      onClamp(op, operands);
      copies.map(value, operands[choice->second]);
    } else if (!isOutside) {
      speculate(b, op, copies);
    } else if (llvm::equal(operands, op->getOperands())) {
      copies.map(op->getResults(), op->getResults());
    } else {
      b.clone(*op, copies);
    }
    return copies.lookup(value);
  }

  IRMapping copies;

private:
  ScalarBuilder &b;
  const Invariants &invariants;
  const Choices &choices;
  OnClamp onClamp;
};

} // namespace

/// Gives the test that leads to the interior, and the clamps that it covers.
static std::pair<Value, Choices> emitTest(ScalarBuilder &b,
                                          const Interior &interior,
                                          const Invariants &invariants) {
  Value holds;
  Choices tested;
  auto require = [&](Value condition) { holds = b.both(holds, condition); };
  auto onClamp = [&](Operation *clamp, ArrayRef<Value> operands) {
    unsigned choice = tested[clamp] = interior.choices.at(clamp);
    require(isa<SelectOp>(clamp)
                ? b.negation(operands[0])
                : b.compare(isa<MinOp>(clamp) ? Comparison::Le : Comparison::Ge,
                            operands[choice], operands[!choice]));
  };
  Unclamper unclamper(b, invariants, interior.choices, onClamp);
  for (Window window : interior.windows) {
    Value start = unclamper.compute(window.loop.getStart());
    Value stop = unclamper.compute(window.loop.getStop());
    Value end = b.binary(BinaryKind::Add, start, b.like(start, window.rounds));
    require(b.compare(Comparison::Eq, stop, end));
    require(b.compare(Comparison::Lt, start, stop));
  }
  return {holds, std::move(tested)};
}

/// Says whether the windows had any clamp.
static bool split(ForOp nest, const Interior &interior,
                  const Invariants &invariants) {
  Block test;
  ScalarBuilder b(nest.getLoc(), nest.getContext());
  b.setInsertionPointToEnd(&test);
  auto [isInterior, tested] = emitTest(b, interior, invariants);
  if (tested.empty())
    return false;
  protectDivisions(test);
  Block *before = nest->getBlock();
  Block *edge = before->splitBlock(nest);
  before->getOperations().splice(before->end(), test.getOperations());

  Block *inside = startBlock(b, edge);
  auto ignore = [](Operation *, ArrayRef<Value>) {};
  Unclamper unclamper(b, invariants, tested, ignore);
  visitUsedValuesDefinedAbove(
      nest.getBody(), nest.getBody(),
      [&](OpOperand *use) { unclamper.compute(use->get()); });
  unclamper.compute(nest.getStart());
  IRMapping &copies = unclamper.copies;
  b.clone(*nest, copies);
  for (auto [clamp, choice] : tested)
    if (nest->isAncestor(clamp)) {
      Operation *copy = copies.lookup(clamp);
      copy->getResult(0).replaceAllUsesWith(copy->getOperand(choice));
    }
  for (auto [loop, rounds] : interior.windows) {
    countRounds(cast<ForOp>(copies.lookup(loop.getOperation())), rounds,
                /*mayEndSooner=*/false);
    loop.setUnroll(Unrolling::never);
    loop.setEdge(true);
  }
  b.setInsertionPointToEnd(before);
  CondBranchOp::create(b, isInterior, inside, edge);
  return true;
}

namespace {

struct SplitInterior : kj::impl::SplitInteriorBase<SplitInterior> {
  void runOnOperation() override {
    // Few functions have a clamp, and only they pay for the analyses.
    std::optional<Origins> origins;
    for (FuncOp function : getOperation().getOps<FuncOp>()) {
      std::optional<Dependence> dependence;
      splitNests(function, [&](Value value) {
        if (!origins)
          origins.emplace(getOperation());
        if (!dependence)
          dependence.emplace(function, *origins);
        return dependence->of(value).meets(Variation::places |
                                           Variation::rounds);
      });
      for (mlir::Location where : checkAtEnds(function)) {
        noteApplied(function, Optimisation::SplitInterior);
        kj::remark(where, "interior-split"_diag,
                   "the indices that move evenly with this loop are checked "
                   "once, at its ends");
        ++numSplit;
      }
    }
  }

  void splitNests(FuncOp function, Interior::Moves moves) {
    uint64_t budget = functionBudget;
    for (SmallVector<ForOp> pending = outerLoopsOf(function.getBody());
         !pending.empty();) {
      ForOp nest = pending.pop_back_val();
      Interior interior(function, moves);
      uint64_t size = interior.collect(nest);
      Invariants invariants(nest);
      mlir::Location where = nest.getLoc();
      auto isKnownBefore = [&](Window window) {
        return invariants.contains(window.loop.getStart()) &&
               invariants.contains(window.loop.getStop());
      };
      if (size > std::min(nestBudget, budget) || interior.choices.empty() ||
          !llvm::all_of(interior.windows, isKnownBefore) || !canCopy(nest) ||
          !split(nest, interior, invariants)) {
        pending.append(outerLoopsOf(nest.getBody()));
        continue;
      }
      budget -= size;
      noteApplied(function, Optimisation::SplitInterior);
      kj::remark(where, "interior-split"_diag,
                 "away from the edges, this window's loops run unrolled and "
                 "without their clamps");
      ++numSplit;
    }
  }
};

} // namespace
