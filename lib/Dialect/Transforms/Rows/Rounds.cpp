#include "Rounds.h"

#include "../Loops/Edits.h"
#include "../Threads/Places.h"
#include "Words.h"
#include "kjit/Dialect/Analysis/Flow.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;
using namespace kjit::kj::words;
using enum BinaryKind;

Rounds::Rounds(ForOp loop, const Origins &origins)
    : loop(loop), formulas(loop->getParentOfType<FuncOp>(),
                           [this](Value value) { return guess(value); }),
      origins(origins), invariants(loop) {}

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
  return kinds[value] = load && kind != Kind::Fixed ? Kind::Other : kind;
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

bool Rounds::addGuesses(Operation *access, Guesses &guesses) {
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
    if (!isFixed(condition) &&
        !slopeOf(formulas.of(condition.getDefiningOp()->getOperand(0))))
      return false;
    found.insert(op);
  }
  guesses.insert_range(found);
  return true;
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
  for (Operation *op : guesses) {
    auto select = cast<SelectOp>(op);
    Value condition = select.getCondition();
    if (isFixed(condition)) {
      Value holds = compute(b, condition, copies);
      given = b.both(given, guess(select) == select.getTrueValue()
                                ? holds
                                : b.negation(holds));
      continue;
    }
    Value index = compute(b, condition.getDefiningOp()->getOperand(0), copies);
    given = b.both(given, is(b, b.cast(index, dtype::uint64), Comparison::Le,
                             LaunchFacts::smallCount));
  }
  return given;
}
