// A goal is a formula that must not be negative. Its symbols are taken out one
// by one, the latest first, until only those are left that a launch knows. A
// symbol goes by a fact that bounds it on the side where the goal is least, or
// else by each of the values that it may be, or by induction over its loop. Any
// way that works will do, so a launch has to meet only one of them.

#include "Prover.h"

#include "kjit/Dialect/Analysis/Flow.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

/// For one goal. Past them it stays unproved, or has fewer ways.
static constexpr unsigned maxSteps = 300;
static constexpr unsigned maxStepsForDrift = 30;
static constexpr unsigned maxDepth = 20;
static constexpr unsigned maxWays = 3;

static const Polynomial one = Polynomial::ofConstant(1);

Prover::Prover(FuncOp function, ConditionWriter *writer)
    : writer(writer), launch(factsOf(function)),
      formulas(Formulas::onlyExact(function)), knowledge(function, formulas),
      ranges(function) {}

bool Prover::isMoving(unsigned symbol) {
  if (!moves.contains(symbol))
    moves[symbol] =
        !writer || !ConditionWriter::isKnown(formulas.symbol(symbol), formulas);
  return moves[symbol];
}

size_t Prover::countMoving(const Polynomial &formula) {
  return llvm::count_if(formula.symbols(),
                        [&](unsigned number) { return isMoving(number); });
}

std::optional<unsigned> Prover::findMoving(const Polynomial &formula) {
  // A place is bounded by sizes, and anything else may be by a place.
  auto rankOf = [&](unsigned number) {
    Symbol symbol = formulas.symbol(number);
    if (symbol.isKnownAtLaunch())
      return size_t(0);
    return symbol.value
               ? 3 + knowledge.numberOf(symbol.value)
               : 1 + size_t(symbol.coordinate == Coordinate::thread_idx);
  };
  std::optional<unsigned> latest;
  for (unsigned number : formula.symbols())
    if (isMoving(number) && (!latest || rankOf(number) > rankOf(*latest)))
      latest = number;
  return latest;
}

Interval Prover::rangeOf(unsigned number) {
  Symbol symbol = formulas.symbol(number);
  if (symbol.kind == Symbol::Kind::Position)
    return Ranges::ofPosition(symbol.coordinate, symbol.axis, launch,
                              /*isReshaped=*/false);
  if (symbol.kind == Symbol::Kind::Extent)
    return Ranges::ofExtent(cast<ArrayType>(symbol.value.getType()), launch);
  Interval values = ranges.at(symbol.value, block);
  return values.isEmpty()
             ? Interval::whole(scalarTypeOf(symbol.value.getType()))
             : values;
}

std::optional<Interval> Prover::rangeOf(const Polynomial &formula) {
  // So that neither a product with a symbol nor a sum overflows.
  constexpr WideInt widest = WideInt(1) << 62;
  Interval sum{0, 0};
  for (const auto &[product, coefficient] : formula.terms) {
    Interval term{coefficient, coefficient};
    for (unsigned number : product) {
      if (!term.isWithin({-widest, widest}))
        return std::nullopt;
      Interval own = rangeOf(number);
      auto [low, high] =
          std::minmax({term.low * own.low, term.low * own.high,
                       term.high * own.low, term.high * own.high});
      term = {low, high};
    }
    if (__builtin_add_overflow(sum.low, term.low, &sum.low) ||
        __builtin_add_overflow(sum.high, term.high, &sum.high))
      return std::nullopt;
  }
  return sum;
}

Proof Prover::either(const Proof &one, const Proof &other) {
  return writer ? writer->either(one, other) : one ? one : other;
}

Proof Prover::prove(Value condition, Block *where) {
  if (std::optional<WideInt> constant = integerOf(condition))
    return *constant ? always : std::nullopt;
  if (auto known = proofs.find({condition, where}); known != proofs.end())
    return known->second;
  block = where;
  stepsLeft = maxSteps;
  SmallVector<Polynomial, 2> goals = formulas.marginsOf(condition, true);
  Facts facts = knowledge.at(where);
  return proofs[{condition, where}] =
             goals.size() == 1 ? proveOrNeverReach(goals[0], facts, facts)
                               : std::nullopt;
}

/// A launch that belies one of `ways` never gets to the goal.
Proof Prover::proveOrNeverReach(const Polynomial &goal, const Facts &facts,
                                ArrayRef<Facts::value_type> ways) {
  Proof proof = prove(goal, facts);
  unsigned tried = 0;
  for (const auto &way : llvm::reverse(ways))
    if (!isAlways(proof) && way->premise.terms.empty() &&
        !countMoving(way->margin) && tried++ < maxWays)
      proof = either(proof, prove(Polynomial() - way->margin - one, {}));
  return proof;
}

Proof Prover::prove(const Polynomial &goal, const Facts &facts) {
  if (!goal.isExact)
    return std::nullopt;
  std::optional<Interval> range = rangeOf(goal);
  if (range && (range->low >= 0 || range->high < 0))
    return range->low >= 0 ? always : std::nullopt;
  for (const auto &fact : facts)
    if (fact->premise.terms.empty() &&
        fact->margin.terms.size() <= goal.terms.size() + 1)
      if (Polynomial rest = goal - fact->margin;
          rest.isExact && rest.asConstant().value_or(-1) >= 0)
        return always;
  std::optional<unsigned> symbol = findMoving(goal);
  if (!symbol)
    return writer ? writer->notNegative(goal, formulas) : std::nullopt;
  if (!stepsLeft || depth == maxDepth)
    return std::nullopt;
  --stepsLeft;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  Proof proof = byBounds(goal, *symbol, facts);
  if (!isAlways(proof))
    proof = either(proof, byCases(goal, *symbol, facts));
  if (!isAlways(proof))
    proof = either(proof, byInduction(goal, *symbol, facts));
  return proof;
}

static std::optional<Polynomial> substitute(const Polynomial &formula,
                                            unsigned symbol,
                                            const Polynomial &value) {
  auto line = formula.linearIn(symbol);
  return line ? std::optional(line->first * value + line->second)
              : std::nullopt;
}

Proof Prover::byCases(const Polynomial &goal, unsigned symbol,
                      const Facts &facts) {
  SmallVector<Knowledge::Case, 2> cases = knowledge.casesOf(symbol);
  Proof proof = cases.empty() ? std::nullopt : always;
  for (const Knowledge::Case &each : cases) {
    std::optional<Polynomial> own = substitute(goal, symbol, each.value);
    if (!proof || !own)
      return std::nullopt;
    Facts more;
    for (const auto &fact : facts) {
      std::optional<Polynomial> margin =
          llvm::is_contained(fact->margin.symbols(), symbol)
              ? substitute(fact->margin, symbol, each.value)
              : std::nullopt;
      more.push_back(margin && margin->isExact
                         ? std::make_shared<Fact>(Fact{*margin, fact->premise})
                         : fact);
    }
    for (const auto &fact : each.facts)
      if (!llvm::is_contained(facts, fact))
        more.push_back(fact);
    proof = both(
        std::move(proof),
        proveOrNeverReach(*own, more, ArrayRef(more).drop_front(facts.size())));
  }
  return proof;
}

/// The goal holds in the first round, and in each that follows one where it
/// held. What is known of the latest round says nothing of the others.
Proof Prover::byInduction(const Polynomial &goal, unsigned symbol,
                          const Facts &facts) {
  std::optional<Knowledge::Carried> carried = knowledge.carriedAs(symbol);
  auto line = carried ? goal.linearIn(symbol) : std::nullopt;
  auto isFixed = [&](const Polynomial &formula) {
    return knowledge.precedes(formula, carried->header);
  };
  if (!line || !isFixed(line->first) || !isFixed(line->second) ||
      llvm::is_contained(inductions, symbol))
    return std::nullopt;
  Facts fixed;
  for (const auto &fact : facts)
    if (isFixed(fact->margin) && isFixed(fact->premise))
      fixed.push_back(fact);
  auto proveAlong = [&](const Knowledge::Carried::Way &way) {
    llvm::SaveAndRestore there(block, way.from);
    Facts known = fixed;
    appendNew(known, knowledge.at(way.from));
    return prove(line->first * way.value + line->second, known);
  };
  inductions.push_back(symbol);
  Proof proof = proveAlong(carried->first);
  fixed.push_back(std::make_shared<Fact>(Fact{goal}));
  for (const Knowledge::Carried::Way &way : carried->later)
    if (proof)
      proof = both(std::move(proof), proveAlong(way));
  inductions.pop_back();
  return proof;
}

Facts::value_type Prover::findDrift(unsigned symbol, int64_t sign) {
  // Until it is proved, there is none.
  if (auto [known, isNew] = drifts.try_emplace({symbol, sign}); !isNew)
    return known->second;
  std::optional<Knowledge::Carried> carried = knowledge.carriedAs(symbol);
  if (!carried)
    return nullptr;
  Polynomial own = Polynomial::ofSymbol(symbol);
  Polynomial forward = Polynomial::ofConstant(sign);
  llvm::SaveAndRestore ownSteps(stepsLeft, maxStepsForDrift);
  for (const Knowledge::Carried::Way &way : carried->later) {
    llvm::SaveAndRestore there(block, way.from);
    Facts known = knowledge.at(way.from);
    if (!isAlways(prove(forward * (way.value - own), known)))
      return nullptr;
  }
  return drifts[{symbol, sign}] = std::make_shared<Fact>(
             Fact{forward * (own - carried->first.value)});
}

/// The sign that the formula is likeliest to have.
static int64_t leadingSign(const Polynomial &formula) {
  return formula.terms.empty()                ? 0
         : formula.terms.rbegin()->second > 0 ? 1
                                              : -1;
}

/// With the goal `a * x + p` and a fact `b * x + q`, where `a` and `b` have one
/// sign, `|b| * (goal + 1) - |a| * fact` has no `x`. If that is positive, so is
/// `goal + 1`.
Proof Prover::byBounds(const Polynomial &goal, unsigned symbol,
                       const Facts &facts) {
  auto line = goal.linearIn(symbol);
  if (!line)
    return std::nullopt;
  Polynomial sign = Polynomial::ofConstant(leadingSign(line->first));
  Polynomial steepness = sign * line->first;

  struct Way {
    Facts::value_type fact;
    Polynomial scale;
    Polynomial goal;
    size_t moving;
  };
  SmallVector<Way, 4> ways;
  auto consider = [&](const Facts::value_type &fact, bool mayScale) {
    auto bound = fact->margin.linearIn(symbol);
    if (!bound || leadingSign(bound->first) != leadingSign(line->first) ||
        (!mayScale && !bound->first.asConstant()))
      return;
    Polynomial scale = sign * bound->first;
    Polynomial next =
        scale * (line->second + one) - steepness * bound->second - one;
    size_t moving = countMoving(next);
    auto *place = llvm::find_if(
        ways, [&](const Way &way) { return way.moving > moving; });
    ways.insert(place, {fact, std::move(scale), std::move(next), moving});
  };
  for (const auto &fact : llvm::reverse(facts))
    consider(fact, false);
  for (const auto &fact : knowledge.of(symbol))
    consider(fact, true);
  if (Facts::value_type drift = findDrift(symbol, leadingSign(line->first)))
    consider(drift, false);
  Interval range = rangeOf(symbol);
  if (WideInt end = leadingSign(line->first) > 0 ? range.low : range.high;
      !formulas.symbol(symbol).isPlace() &&
      Interval{end, end}.fits(dtype::int32))
    ways.push_back(
        {std::make_shared<Fact>(), one,
         line->first * Polynomial::ofConstant(int64_t(end)) + line->second});

  Proof proof;
  unsigned found = 0;
  for (const Way &way : ways) {
    Facts others = facts;
    llvm::erase(others, way.fact);
    Proof own = prove(way.goal, others);
    for (const Polynomial &premise : {way.fact->premise, way.scale - one})
      own = own ? both(std::move(own), prove(premise, others)) : std::nullopt;
    found += own.has_value();
    proof = either(proof, own);
    if (isAlways(proof) || found == maxWays)
      break;
  }
  return proof ? both(std::move(proof), prove(steepness, facts)) : std::nullopt;
}
