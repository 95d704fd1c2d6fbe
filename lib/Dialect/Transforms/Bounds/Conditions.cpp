#include "Conditions.h"

#include "kjit/Dialect/Analysis/Flow.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;
using Condition = LaunchConditions::Condition;
using enum LaunchConditions::Step::Kind;

Proof kj::both(Proof one, const Proof &other) {
  if (!one || !other)
    return std::nullopt;
  for (Condition added : *other) {
    auto *same = std::ranges::find(*one, added.step, &Condition::step);
    if (same == one->end())
      one->push_back(added);
    else
      same->least = std::max(same->least, added.least);
  }
  return one;
}

bool ConditionWriter::isKnown(Symbol symbol, Formulas &formulas,
                              unsigned depth) {
  constexpr unsigned maxDepth = 6;
  if (symbol.isKnownAtLaunch())
    return true;
  Operation *op = symbol.value ? symbol.value.getDefiningOp() : nullptr;
  if (symbol.kind == Symbol::Kind::Extent)
    return isa_and_present<DynamicSharedOp>(op);
  return depth < maxDepth &&
         isa_and_present<FloorDivOp, ModOp, MinOp, MaxOp>(op) &&
         llvm::all_of(
             op->getOperands(),
             [&](Value operand) {
               return llvm::all_of(formulas.of(operand).symbols(),
                                   [&](unsigned number) {
                                     return isKnown(formulas.symbol(number),
                                                    formulas, depth + 1);
                                   });
             });
}

uint32_t ConditionWriter::add(Step step) {
  auto [entry, isNew] = numbers.try_emplace(step, steps.size());
  if (isNew)
    steps.push_back(step);
  return entry->second;
}

uint32_t ConditionWriter::combine(Step::Kind kind, uint32_t one,
                                  uint32_t other) {
  if (kind == Add || kind == Mul) {
    Step neutral{Constant, kind == Mul};
    if (steps[one] == neutral || steps[other] == neutral)
      return steps[one] == neutral ? other : one;
  }
  return add({kind, one, other});
}

uint32_t ConditionWriter::stepOf(Symbol symbol, Formulas &formulas) {
  if (symbol.kind == Symbol::Kind::Position)
    return add(
        {symbol.coordinate == Coordinate::block_dim ? Step::Kind::Block : Grid,
         symbol.axis});
  if (auto parameter = dyn_cast<BlockArgument>(symbol.value))
    return add({symbol.kind == Symbol::Kind::Extent ? Extent : Number,
                parameter.getArgNumber(), symbol.axis});
  Operation *op = symbol.value.getDefiningOp();
  if (auto shared = dyn_cast<DynamicSharedOp>(op))
    return combine(
        FloorDiv, add({SharedBytes}),
        constant(scalarTypeOf(shared.getType().getElementType()).bytes));
  uint32_t left = stepOf(formulas.of(op->getOperand(0)), formulas);
  uint32_t right = stepOf(formulas.of(op->getOperand(1)), formulas);
  uint32_t result = combine(isa<MinOp>(op)   ? Min
                            : isa<MaxOp>(op) ? Max
                                             : FloorDiv,
                            left, right);
  return isa<ModOp>(op)
             ? combine(Add, left,
                       combine(Mul, constant(-1), combine(Mul, result, right)))
             : result;
}

uint32_t ConditionWriter::stepOf(const Polynomial &formula,
                                 Formulas &formulas) {
  uint32_t sum = constant(0);
  for (const auto &[product, coefficient] : formula.terms) {
    uint32_t term = constant(1);
    for (unsigned number : product)
      term = combine(Mul, term, stepOf(formulas.symbol(number), formulas));
    sum = combine(Add, sum, combine(Mul, term, constant(coefficient)));
  }
  return sum;
}

Proof ConditionWriter::notNegative(const Polynomial &formula,
                                   Formulas &formulas) {
  Polynomial rest = formula;
  int64_t fixed = rest.terms[{}];
  rest.terms.erase(Polynomial::Product());
  if (fixed == INT64_MIN)
    return std::nullopt;
  return Proof({Condition{stepOf(rest, formulas), -fixed}});
}

uint32_t ConditionWriter::marginOf(ArrayRef<Condition> conditions) {
  auto [step, least] = conditions.front();
  uint32_t margin = combine(Add, step, constant(-least));
  return conditions.size() == 1
             ? margin
             : combine(Min, margin, marginOf(conditions.drop_front()));
}

/// Whether `strong` holds only if `weak` does.
static bool implies(ArrayRef<Condition> strong, ArrayRef<Condition> weak) {
  return llvm::all_of(weak, [&](Condition wanted) {
    return llvm::any_of(strong, [&](Condition given) {
      return given.step == wanted.step && given.least >= wanted.least;
    });
  });
}

Proof ConditionWriter::either(const Proof &one, const Proof &other) {
  if (!one || (other && implies(*one, *other)))
    return other;
  if (!other || implies(*other, *one))
    return one;
  uint32_t first = marginOf(*one);
  return Proof({Condition{combine(Max, first, marginOf(*other)), 0}});
}

/// Those on one step become one, so that a long kernel has few.
uint64_t ConditionWriter::require(ArrayRef<Condition> conditions) {
  uint64_t bits = 0;
  for (auto [step, least] : conditions) {
    auto *entry = required.try_emplace(step, least).first;
    entry->second = std::max(entry->second, least);
    bits |= LaunchConditions::bitOf(entry - required.begin());
  }
  return bits;
}

LaunchConditions ConditionWriter::finish() const {
  std::vector<bool> isNeeded(steps.size());
  for (uint32_t step : required.keys())
    isNeeded[step] = true;
  for (size_t number = steps.size(); number--;)
    if (isNeeded[number] && steps[number].takesSteps())
      isNeeded[steps[number].first] = isNeeded[steps[number].second] = true;

  LaunchConditions result;
  std::vector<uint32_t> moved(steps.size());
  for (auto [number, step] : llvm::enumerate(steps)) {
    if (!isNeeded[number])
      continue;
    moved[number] = result.steps.size();
    result.steps.push_back(
        step.takesSteps()
            ? Step{step.kind, moved[step.first], moved[step.second]}
            : step);
  }
  for (auto [step, least] : required)
    result.conditions.push_back({moved[step], least});
  return result;
}
