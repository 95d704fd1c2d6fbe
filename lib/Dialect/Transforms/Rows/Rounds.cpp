#include "Rounds.h"

#include "../Loops/Edits.h"
#include "../Threads/Places.h"
#include "Words.h"
#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Analysis/Order.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;
using namespace kjit::kj::words;
using enum BinaryKind;

Rounds::Rounds(ForOp loop, const Origins &origins)
    : loop(loop), formulas(loop->getParentOfType<FuncOp>(),
                           [this](Value value) { return guess(value); }),
      checks(collect<CheckOp>(loop)), origins(origins), invariants(loop) {}

bool Rounds::isInEvery(Operation *op) const {
  auto owner = dyn_cast<ForOp>(op->getParentOp());
  return owner == loop &&
         dominance.dominates(op->getBlock(), owner.getContinue()->getBlock());
}

Rounds::Kind Rounds::kindOf(Value value) {
  if (invariants.isOutside(value))
    return Kind::Fixed;
  if (value == loop.getCounter())
    return Kind::OfCounter;
  if (auto found = kinds.find(value); found != kinds.end())
    return found->second;
  Operation *op = value.getDefiningOp();
  auto load = dyn_cast_if_present<LoadOp>(op);
  if (load ? !origins.isInvariant(load.getArray()) || !isInEvery(load)
           : !isComputation(op))
    return Kind::Other;
  Kind kind = Kind::Fixed;
  for (Value used : op->getOperands())
    kind = std::max(kind, kindOf(used));
  auto guardsIt = [&](CheckOp check) { return mayGuard(check, load); };
  if (load && (kind != Kind::Fixed || llvm::any_of(checks, guardsIt)))
    kind = Kind::Other;
  return kinds[value] = kind;
}

/// An access's own checks are made of nothing but what its address is made of.
bool Rounds::mayGuard(CheckOp check, Operation *access) {
  return dominates(check, access) &&
         llvm::any_of(access->getOperands().drop_front(isa<StoreOp>(access)),
                      [&](Value used) {
                        return kindOf(check.getCondition()) <= kindOf(used);
                      });
}

bool Rounds::isFixed(const Polynomial &formula) {
  return llvm::all_of(formula.symbols(), [&](unsigned number) {
    Value value = formulas.symbol(number).value;
    return !value || isFixed(value);
  });
}

std::optional<int64_t> Rounds::slopeOf(const Polynomial &formula) {
  auto line = formula.linearIn(formulas.of(loop.getCounter()).symbols()[0]);
  if (!line || !isFixed(line->second))
    return std::nullopt;
  std::optional<int64_t> slope =
      (line->first * formulas.of(loop.getStep())).asConstant();
  return slope && llvm::AbsoluteValue(*slope) <= steepest ? slope
                                                          : std::nullopt;
}

Value Rounds::guess(Value value) {
  auto select = value.getDefiningOp<SelectOp>();
  if (!select || isFixed(value))
    return {};
  Kind choice = kindOf(select.getCondition());
  if (choice == Kind::Fixed)
    return isFixed(select.getTrueValue()) ? select.getFalseValue()
                                          : select.getTrueValue();
  auto test = select.getCondition().getDefiningOp<CmpOp>();
  bool wraps = choice == Kind::OfCounter && test &&
               test.getComparison() == Comparison::Lt &&
               test.getLhs().getType().isSignedInteger() &&
               integerOf(test.getRhs()) == 0;
  return wraps ? select.getFalseValue() : Value();
}

bool Rounds::addIndex(CmpOp isNegative, Accesses &accesses, Guesses &guesses) {
  auto add = [&](Value line, int64_t least) {
    guesses.lines.insert({line, least});
    return slopeOf(formulas.of(line)).has_value();
  };
  Value index = isNegative.getLhs();
  // Under `if j >= w`, only an overflow could make `j - w` negative.
  if (auto difference = index.getDefiningOp<SubOp>();
      difference && scalarTypeOf(index.getType()).bits() >= 32) {
    Polynomial exact = formulas.of(difference.getLhs());
    exact = exact - formulas.of(difference.getRhs());
    if (accesses.isGuardedFromNegative(exact, isNegative))
      return llvm::all_of(difference->getOperands(), [&](Value part) {
        return add(part, -LaunchFacts::smallCount / 2);
      });
  }
  Polynomial first = formulas.of(index);
  first = first - formulas.of(loop.getCounter());
  first = first + formulas.of(loop.getStart());
  return first.asConstant().value_or(0) >= 0 && add(index, 0);
}

bool Rounds::addGuesses(Operation *access, Accesses &accesses,
                        Guesses &guesses) {
  SetVector<Value> parts;
  parts.insert_range(access->getOperands().drop_front(isa<StoreOp>(access)));
  Guesses found;
  for (size_t next = 0; next < parts.size(); ++next) {
    Value part = parts[next];
    Operation *op = part.getDefiningOp();
    if (isFixed(part) || !isComputation(op))
      continue;
    parts.insert_range(op->getOperands());
    if (!part.getType().isInteger() || !guess(part))
      continue;
    Value condition = cast<SelectOp>(op).getCondition();
    if (isFixed(condition))
      found.choices.insert(op);
    else if (!addIndex(condition.getDefiningOp<CmpOp>(), accesses, found))
      return false;
  }
  guesses.choices.insert_range(found.choices);
  guesses.lines.insert_range(found.lines);
  return true;
}

bool Rounds::isDecidedAtEnds(CheckOp check, Accesses &accesses,
                             Guesses &guesses) {
  Kind kind = kindOf(check.getCondition());
  if (kind == Kind::Other || !isInEvery(check))
    return false;
  if (kind == Kind::Fixed)
    return true;
  auto test = check.getCondition().getDefiningOp<CmpOp>();
  return test && test.getComparison() == Comparison::Lt &&
         test.getLhs().getType().isUnsignedInteger() &&
         isFixed(test.getRhs()) && slopeOf(formulas.of(test.getLhs())) &&
         addGuesses(check, accesses, guesses);
}

Value Rounds::compute(ScalarBuilder &b, Value value, IRMapping &copies) const {
  return computeBefore(b, value, invariants, copies);
}

Value Rounds::compute(ScalarBuilder &b, const Polynomial &formula,
                      IRMapping &copies) const {
  return emitFormula(b, formula, formulas,
                     [&](Value value) { return compute(b, value, copies); });
}

Value Rounds::emitCount(ScalarBuilder &b) {
  auto step = int64_t(*integerOf(loop.getStep()));
  Value low = loop.getStart();
  Value high = loop.getStop();
  if (step < 0)
    std::swap(low, high);
  ScalarType wide = scalarTypeOf(low.getType());
  wide.kind = ScalarType::Kind::Unsigned;
  Value distance =
      converted(b, b.binary(Sub, b.binary(Max, low, high), low), wide);
  int64_t size = std::abs(step);
  distance = with(b, Min, distance, mostRounds * size + 1);
  distance = with(b, Add, converted(b, distance, dtype::uint32), size - 1);
  return b.cast(with(b, FloorDiv, distance, size), dtype::int32);
}

Value Rounds::emitCounter(ScalarBuilder &b, Value round) {
  round = converted(b, round, scalarTypeOf(loop.getStep().getType()));
  Value way = b.binary(Mul, round, loop.getStep(), /*exact=*/true);
  return b.binary(Add, loop.getStart(), way, /*exact=*/true);
}

Value Rounds::emitTest(ScalarBuilder &b, const Guesses &guesses,
                       IRMapping &copies, Value given) {
  for (Operation *op : guesses.choices) {
    auto select = cast<SelectOp>(op);
    Value holds = compute(b, select.getCondition(), copies);
    given = b.both(given, guess(select) == select.getTrueValue()
                              ? holds
                              : b.negation(holds));
  }
  for (auto [line, least] : guesses.lines) {
    Value index = with(b, Sub, compute(b, line, copies), least);
    given = b.both(given, is(b, b.cast(index, dtype::uint64), Comparison::Le,
                             LaunchFacts::smallCount));
  }
  return given;
}
