// Tests an index once, at the two ends of its loop.
//
// No launch can prove `x[j]` in `for j in range(starts[i], starts[i + 1])`. But
// an index that moves evenly is inside in all rounds if it is in the first and
// the last. A thread for which it is not runs a copy that keeps the checks, and
// need not fail there: its index may be negative, or have a guard.

#include "CheckEnds.h"

#include "Checks.h"
#include "Edits.h"
#include "Sizes.h"
#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Analysis/Ranges.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;
using enum BinaryKind;

/// The most instructions of a loop that is copied, and of all in a function.
static constexpr uint64_t loopBudget = 400;
static constexpr uint64_t functionBudget = 1600;
static constexpr unsigned maxDepth = 12;
/// A product of two numbers below it is too small to wrap round to an extent.
static constexpr int64_t modest = int64_t(1) << 31;

/// What a check compares, before it loses its sign.
static Value positionOf(CmpOp compare) {
  Value position = compare.getLhs();
  unsigned width = position.getType().getIntOrFloatBitWidth();
  while (auto cast = position.getDefiningOp<CastOp>()) {
    if (!cast.getType().isUnsignedInteger() ||
        cast.getType().getIntOrFloatBitWidth() < width ||
        !cast.getInput().getType().isInteger())
      break;
    position = cast.getInput();
  }
  return position;
}

static Value underCasts(Value value) {
  auto cast = value.getDefiningOp<CastOp>();
  return cast && cast.keepsValue() ? underCasts(cast.getInput()) : value;
}

/// The choice by which a negative index counts from the end, or null.
static SelectOp wrapOf(Value position) {
  auto select = underCasts(position).getDefiningOp<SelectOp>();
  auto test = select ? select.getCondition().getDefiningOp<CmpOp>() : nullptr;
  return test && test.getComparison() == Comparison::Lt &&
                 integerOf(test.getRhs()) == 0 &&
                 underCasts(test.getLhs()) == underCasts(select.getFalseValue())
             ? select
             : SelectOp();
}

namespace {

/// In 64 bits, which may wrap.
struct Line {
  Value first;
  /// What it gains when the counter gains one.
  Value slope;
};

class Splitter {
public:
  explicit Splitter(ForOp loop) : loop(loop), invariants(loop), b(loop) {}

  /// `notNegative` has the checks that can fail only at the upper end.
  bool run(const DenseSet<Operation *> &notNegative) {
    SmallVector<CheckOp> covered;
    SmallVector<SelectOp> wraps;
    Block test;
    b.setInsertionPointToEnd(&test);
    for (CheckOp check : collect<CheckOp>(loop)) {
      CmpOp compare = isIndexCheck(check) ? comparisonOf(check) : CmpOp();
      if (!compare || !invariants.contains(compare.getRhs()))
        continue;
      Value position = positionOf(compare);
      SelectOp wrap =
          invariants.contains(position) ? nullptr : wrapOf(position);
      if (wrap)
        position = wrap.getFalseValue();
      if (!isLine(position))
        continue;
      requireInside(position, compare.getRhs(),
                    !wrap && notNegative.contains(check));
      covered.push_back(check);
      if (wrap)
        wraps.push_back(wrap);
    }
    if (covered.empty())
      return false;
    protectDivisions(test);
    addCheckedCopy(test);
    for (CheckOp check : covered)
      check.erase();
    for (SelectOp wrap : wraps)
      wrap.getResult().replaceAllUsesWith(wrap.getFalseValue());
    return true;
  }

private:
  bool isLine(Value value, unsigned depth = maxDepth) {
    value = underCasts(value);
    if (value == loop.getCounter() || invariants.contains(value))
      return true;
    Operation *op = value.getDefiningOp();
    if (!depth || !isa_and_present<AddOp, SubOp, MulOp>(op) ||
        !(op->hasAttr("exact") || value.getType().isInteger(64)))
      return false;
    auto isFixed = [&](Value used) { return invariants.contains(used); };
    return (!isa<MulOp>(op) || llvm::any_of(op->getOperands(), isFixed)) &&
           llvm::all_of(op->getOperands(),
                        [&](Value used) { return isLine(used, depth - 1); });
  }

  Value before(Value invariant) {
    return b.cast(computeBefore(b, invariant, invariants, copies),
                  dtype::int64);
  }

  Line emitLine(Value value) {
    value = underCasts(value);
    if (value == loop.getCounter())
      return {before(loop.getStart()), b.index(1)};
    if (invariants.contains(value))
      return {before(value), b.index(0)};
    auto op = value.getDefiningOp<BinaryOp>();
    Line left = emitLine(op.getLhs());
    Line right = emitLine(op.getRhs());
    Value first = b.binary(op.getKind(), left.first, right.first);
    if (op.getKind() != Mul)
      return {first, b.binary(op.getKind(), left.slope, right.slope)};
    if (invariants.contains(op.getLhs()))
      std::swap(left, right);
    return {first, b.binary(Mul, left.slope, right.first)};
  }

  void require(Value condition) { holds = b.both(holds, condition); }

  void requireModest(Value number) {
    require(b.compare(Comparison::Gt, number, b.index(-modest)));
    require(b.compare(Comparison::Lt, number, b.index(modest)));
  }

  /// How far the counter can get from its start.
  Value reach() {
    if (!distance) {
      Value last = b.binary(loop.getDirection() == Direction::up ? Sub : Add,
                            before(loop.getStop()), b.index(1));
      Value start = before(loop.getStart());
      distance = b.binary(Sub, last, start);
      requireModest(distance);
      // So that the difference has not wrapped.
      require(b.compare(loop.getDirection() == Direction::up ? Comparison::Ge
                                                             : Comparison::Le,
                        distance, b.index(0)));
    }
    return distance;
  }

  void requireInside(Value position, Value extent, bool isNotNegative) {
    Line line = emitLine(position);
    requireModest(line.slope);
    Value last = b.binary(Add, line.first, b.binary(Mul, line.slope, reach()));
    if (!isNotNegative)
      require(b.compare(Comparison::Ge, b.binary(Min, line.first, last),
                        b.index(0)));
    require(b.compare(Comparison::Lt, b.binary(Max, line.first, last),
                      before(extent)));
  }

  void addCheckedCopy(Block &test) {
    Block *head = loop->getBlock();
    Block *inside = head->splitBlock(loop);
    head->getOperations().splice(head->end(), test.getOperations());
    Block *edge = startBlock(b, inside);
    bool mustUnroll = touchesLocalArray(loop);
    for (ForOp copy : collect<ForOp>(b.clone(*loop))) {
      copy.setEdge(true);
      if (!mustUnroll)
        copy.setUnroll(Unrolling::never);
    }
    b.setInsertionPointToEnd(head);
    CondBranchOp::create(b, holds, inside, edge);
  }

  ForOp loop;
  Invariants invariants;
  ScalarBuilder b;
  IRMapping copies;
  Value distance;
  Value holds;
};

} // namespace

/// Such a nest becomes straight code, whose checks are tested together.
static bool isShortAndStraight(ForOp nest) {
  constexpr int64_t few = 16;
  Formulas formulas(nest->getParentOfType<FuncOp>());
  return collect<CondBranchOp>(nest).empty() &&
         llvm::all_of(collect<ForOp>(nest), [&](ForOp loop) {
           return fixedRounds(loop, formulas).value_or(few + 1) <= few;
         });
}

/// Atomics are better combined in a loop that all threads take.
static bool isCandidate(ForOp loop) {
  return loop.getDirection() != Direction::by_sign &&
         loop.getOverflow() != Overflow::wraps && !loop.getUnroll() &&
         holdsIndexCheck(loop) && canCopy(loop) &&
         collect<AtomicOp>(loop).empty() && !isShortAndStraight(loop);
}

SmallVector<mlir::Location> kj::checkAtEnds(FuncOp function) {
  SmallVector<mlir::Location> places;
  SmallVector<ForOp> pending = outerLoopsOf(function.getBody());
  if (llvm::none_of(pending, holdsIndexCheck))
    return places;
  // The ranges do not follow changes, so they come first.
  DenseSet<Operation *> notNegative;
  Ranges ranges(function);
  for (CheckOp check : collect<CheckOp>(function))
    if (CmpOp compare = comparisonOf(check))
      if (Interval values = ranges.at(positionOf(compare), check->getBlock());
          !values.isEmpty() && values.isWithin({0, INT64_MAX}))
        notNegative.insert(check);

  for (uint64_t budget = functionBudget; !pending.empty();) {
    ForOp loop = pending.pop_back_val();
    if (uint64_t size = sizeOf(loop); size <= std::min(loopBudget, budget) &&
                                      isCandidate(loop) &&
                                      Splitter(loop).run(notNegative)) {
      budget -= size;
      places.push_back(loop.getLoc());
    }
    if (!loop.getEdge())
      pending.append(outerLoopsOf(loop.getBody()));
  }
  return places;
}
