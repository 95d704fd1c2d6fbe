// On the CPU a kernel is the body of a loop over its threads, and most start
// with a guard such as `if 0 < i < n`. LLVM would vectorise that with masked
// loads and stores, which are much slower than plain ones.
//
// A round that fails the guard has no effect, so it may be left out if the loop
// carries nothing.

#include "Edits.h"
#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Analysis/Formulas.h"
#include "kjit/Dialect/Transforms/Passes.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_TRIMLOOPS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

static bool onlyComputes(Block *block) {
  return llvm::all_of(block->without_terminator(),
                      [](Operation &op) { return isComputation(&op); });
}

/// Whether the round ends from there with nothing more done.
static bool isIdle(Block *block) {
  for (unsigned jumps = 0; jumps < 8 && onlyComputes(block); ++jumps) {
    auto jump = dyn_cast<BranchOp>(block->back());
    if (!jump)
      return isa<ContinueOp>(block->back());
    block = jump.getDest();
  }
  return false;
}

namespace {

/// Bounds have 64 bits, so that none overflows.
class Trimming {
public:
  Trimming(FuncOp function, ForOp loop)
      : loop(loop), formulas(function), invariants(loop), b(loop) {}

  bool run() {
    for (Block *block = &loop.getBody().front(); onlyComputes(block);) {
      Operation *branch = &block->back();
      if (auto test = dyn_cast<CondBranchOp>(branch)) {
        bool passes = isIdle(test.getFalseDest());
        if (passes == isIdle(test.getTrueDest()))
          break;
        addCondition(test.getCondition(), passes);
        block = test->getSuccessor(!passes);
      } else if (isa<BranchOp>(branch)) {
        block = branch->getSuccessor(0);
      } else {
        break;
      }
      if (!block->hasOneUse())
        break;
    }
    if (guards.empty())
      return false;

    for (auto [guard, passes] : guards)
      guard.replaceAllUsesWith(b.constant(Scalar::ofBool(passes)));
    Value start = b.cast(loop.getStart(), dtype::int64);
    Value stop = b.cast(loop.getStop(), dtype::int64);
    auto within = [&](Value bound) {
      return b.exactCast(b.binary(Max, b.binary(Min, bound, stop), start),
                         dtype::int32);
    };
    if (first)
      loop.getStartMutable().set(within(first));
    if (end)
      loop.getStopMutable().set(within(end));
    return true;
  }

private:
  using enum BinaryKind;

  /// The round goes on only if `condition` is `passes`.
  void addCondition(Value condition, bool passes) {
    Operation *op = condition.getDefiningOp();
    if (invariants.isOutside(condition) || !seen.insert(condition).second)
      return;
    if (passes ? isa_and_present<AndOp>(op) : isa_and_present<OrOp>(op))
      for (Value part : op->getOperands())
        addCondition(part, passes);
    auto compare = dyn_cast_if_present<CmpOp>(op);
    if (!compare || !scalarTypeOf(compare.getLhs().getType()).isInteger())
      return;
    Comparison holds =
        passes ? compare.getComparison() : inverse(compare.getComparison());
    if (addBound(compare.getLhs(), holds, compare.getRhs()) ||
        addBound(compare.getRhs(), mirror(holds), compare.getLhs()))
      guards.emplace_back(condition, passes);
  }

  bool addBound(Value moving, Comparison holds, Value limit) {
    using enum Comparison;
    Polynomial lead = formulas.of(moving);
    lead = lead - formulas.of(loop.getCounter());
    // So the lead is small, and right although its terms may wrap.
    bool isSmall = scalarTypeOf(moving.getType()).bits() <= 32 ||
                   llvm::isInt<32>(lead.asConstant().value_or(INT64_MAX));
    if (holds == Ne || !lead.isExact || !isSmall ||
        !invariants.contains(limit) ||
        !llvm::all_of(lead.symbols(), [&](unsigned number) {
          Value value = formulas.symbol(number).value;
          return !value || invariants.contains(value);
        }))
      return false;
    Value bound = clamped(computeBefore(b, limit, invariants, copies));
    Value meets = b.binary(Sub, bound, compute(lead));
    Value after = b.binary(Add, meets, b.index(1));
    auto tighten = [&](Value &known, BinaryKind kind, Value other) {
      known = known ? b.binary(kind, known, other) : other;
    };
    if (holds != Gt && holds != Ge)
      tighten(end, Min, holds == Lt ? meets : after);
    if (holds != Lt && holds != Le)
      tighten(first, Max, holds == Gt ? after : meets);
    return true;
  }

  /// Beyond this, a limit is beyond every counter with its lead.
  Value clamped(Value limit) {
    constexpr int64_t far = int64_t(1) << 40;
    if (scalarTypeOf(limit.getType()).bits() == 64)
      limit = b.binary(Min, limit, b.like(limit, far));
    limit = b.cast(limit, dtype::int64);
    return b.binary(Max, limit, b.index(-far));
  }

  Value compute(Symbol symbol) {
    if (!symbol.value)
      return b.position(symbol.coordinate, symbol.axis);
    Value value = computeBefore(b, symbol.value, invariants, copies);
    return symbol.kind == Symbol::Kind::Extent
               ? DimOp::create(b, value, symbol.axis)
               : value;
  }

  Value compute(const Polynomial &formula) {
    Value sum = b.index(0);
    for (const auto &[product, coefficient] : formula.terms) {
      Value term = b.index(coefficient);
      for (unsigned number : product)
        term = b.binary(Mul, term,
                        b.cast(compute(formulas.symbol(number)), dtype::int64));
      sum = b.binary(Add, sum, term);
    }
    return sum;
  }

  ForOp loop;
  Formulas formulas;
  Invariants invariants;
  ScalarBuilder b;
  IRMapping copies;
  DenseSet<Value> seen;
  /// With the value of each in the rounds that are left.
  SmallVector<std::pair<Value, bool>> guards;
  /// Those rounds are from `first` on, and below `end`.
  Value first;
  Value end;
};

struct TrimLoops : kj::impl::TrimLoopsBase<TrimLoops> {
  void runOnOperation() override {
    for (ForOp loop : allLoopsOf(getOperation().getBody()))
      if (loop.getDirection() == Direction::up &&
          integerOf(loop.getStep()) == 1 &&
          loop.getCounter().getType().isSignedInteger(32) &&
          loop.getInitial().empty() && !constantOf(loop.getStop()) &&
          Trimming(getOperation(), loop).run()) {
        noteApplied(getOperation(), Optimisation::SplitInterior);
        ++numTrimmed;
      }
  }
};

} // namespace
