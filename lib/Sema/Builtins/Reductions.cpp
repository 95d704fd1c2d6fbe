// Sums, products and extremes, of a whole array, along axes, or running.

#include "Builtins/Reductions.h"

#include "Promotion.h"
#include "Values/ArrayExpressions.h"
#include "Values/Casts.h"
#include "Values/Indexing.h"
#include "Values/Operators.h"
#include "Values/Shapes.h"

#include <cmath>

using namespace kjit;
using namespace kjit::sema;
using enum ast::Operator;

Lanes sema::lanesOf(Call &call) {
  return {call.b, arrayArgument(call, 0), call[call.indexOf("axis")],
          flagArgument(call, "keepdims")};
}

void sema::addWithNaNForm(BuiltinTable &table, std::string_view name,
                          std::string_view parameters,
                          const std::function<Value(Call &, bool)> &emit) {
  addFunctionAndMethod(table, name, parameters,
                       [=](Call &call) { return emit(call, false); });
  addFunction(table, concat("nan", name), parameters,
              [=](Call &call) { return emit(call, true); });
}

namespace {

/// A running sum or product.
struct Accumulator {
  Accumulator(Call &call, ast::Operator op, ScalarType element, bool skipsNaN)
      : b(call.b), op(op), skipsNaN(skipsNaN && !element.isTime()),
        result(dtypeArgument(call, element.isIntegerOrBool() ? widened(element)
                                                             : element)),
        identity(integerAs(op == Mult, atLeastSingle(result))) {}

  Value term(const Value &element) const {
    Value x = b.cast(b.cast(element, result), identity.element());
    return skipsNaN ? b.select(isMissing(b, element), identity, x) : x;
  }

  Value operator()(const Value &earlier, const Value &later) const {
    return computeIn(b, identity.element(), op, earlier, later);
  }

  Builder &b;
  ast::Operator op;
  /// As in NumPy, that leaves NaT in.
  bool skipsNaN;
  ScalarType result;
  Value identity;
};

} // namespace

static Value total(Call &call, ast::Operator op, bool skipsNaN) {
  Builder &b = call.b;
  Lanes lanes = lanesOf(call);
  Accumulator sum(call, op, lanes.array.element(), skipsNaN);
  Value initial = sum.identity;
  std::optional<Value> identity;
  if (size_t index = call.indexOf("initial"); call.has(index))
    identity =
        std::exchange(initial, b.cast(call.scalar(index), initial.element()));
  auto term = [&](const Value &x) { return sum.term(x); };
  return lanes.reduce([&](const Lane &lane) {
    return b.cast(lane.reduce(initial, term, sum, identity), sum.result);
  });
}

static Value running(Call &call, ast::Operator op, bool skipsNaN) {
  Builder &b = call.b;
  auto [array, axis] = alongAxis(call);
  Accumulator sum(call, op, array.element(), skipsNaN);
  auto termAt = [&](const Values &at) {
    return sum.term(loadElement(b, array, at));
  };
  return scanAlong(b, shapeOf(b, array), axis, sum.result, sum.identity, termAt,
                   sum);
}

static void addTotals(BuiltinTable &table) {
  for (ast::Operator op : {Add, Mult}) {
    const char *name = op == Add ? "sum" : "prod";
    addWithNaNForm(
        table, name, "a, axis=, dtype=, out=, keepdims=, initial=",
        [=](Call &call, bool skipsNaN) { return total(call, op, skipsNaN); });
    addWithNaNForm(table, concat("cum", name),
                   "a, axis=, dtype=, out=", [=](Call &call, bool skipsNaN) {
                     return running(call, op, skipsNaN);
                   });
  }
}

/// Joins the truth of each element to `initial`, in its type.
static Value tally(Call &call, BinaryKind kind, const Value &initial) {
  Builder &b = call.b;
  Lanes lanes = lanesOf(call);
  return lanes.reduce([&](const Lane &lane) {
    auto truthAt = [&](const Values &at) {
      return b.cast(b.cast(lane.at(at), dtype::boolean), initial.element());
    };
    return reduceOver(b, lanes.shape, initial, truthAt, kind);
  });
}

static void addTallies(BuiltinTable &table) {
  for (bool isAll : {false, true})
    addFunctionAndMethod(table, isAll ? "all" : "any",
                         "a, axis=, out=, keepdims=", [=](Call &call) {
                           return tally(
                               call, isAll ? BinaryKind::And : BinaryKind::Or,
                               Value::boolean(isAll));
                         });
  addFunction(table, "count_nonzero", "a, axis=, keepdims=", [](Call &call) {
    return tally(call, BinaryKind::Add, Value::integer(0));
  });
}

/// What no element fails to match or beat.
static Value worstOf(ScalarType type, Comparison beats) {
  bool wantsLess = beats == Comparison::Lt;
  if (type.isFloat())
    return floatAs(wantsLess ? HUGE_VAL : -HUGE_VAL, type);
  return Value::constant(Scalar::ofInteger(
      type, int64_t(wantsLess ? highestOf(type) : lowestOf(type))));
}

static void requireElements(const Lanes &lanes, Comparison beats) {
  Builder &b = lanes.b;
  b.check(b.compare(Comparison::Ne, lanes.count(), Value::integer(0)),
          "ValueError",
          Message() << "an empty array has no "
                    << (beats == Comparison::Lt ? "minimum" : "maximum"));
}

static Value extreme(Call &call, Comparison beats, bool skipsNaN) {
  Builder &b = call.b;
  Lanes lanes = lanesOf(call);
  requireOrdered(b, lanes.array);
  ScalarType type = lanes.array.element();
  skipsNaN &= !type.isIntegerOrBool();
  Value initial;
  if (size_t index = call.indexOf("initial"); call.has(index)) {
    initial = castScalars(b, {call.real(index)}, type).front();
  } else {
    requireElements(lanes, beats);
    initial = !skipsNaN       ? worstOf(type, beats)
              : type.isTime() ? integerAs(INT64_MIN, type)
                              : floatAs(NAN, type);
  }
  auto combine = [&](const Value &best, const Value &x) {
    Value better = pickExtreme(b, beats, best, x, /*nanWins=*/!skipsNaN);
    return skipsNaN ? b.select(isNaN(b, best), x, better) : better;
  };
  return lanes.reduce([&](const Lane &lane) {
    return lane.reduce(initial, std::identity(), combine);
  });
}

/// The first NaT wins. So does the first NaN, unless `skipsNaN`.
static Value placeOfExtreme(Call &call, Comparison beats, bool skipsNaN) {
  Builder &b = call.b;
  if (call.has(1))
    call.integer(1);
  Lanes lanes = lanesOf(call);
  requireOrdered(b, lanes.array);
  requireElements(lanes, beats);
  skipsNaN &= !lanes.array.element().isTime();
  if (skipsNaN) {
    Value known = mapElements(b, {lanes.array}, [&](const Values &x) {
      return b.logicalNot(isMissing(b, x[0]));
    });
    b.check(callNumPy(b, "all", {callNumPy(b, "any", {known, call[1]})}),
            "ValueError", Message() << "all-NaN slice encountered");
  }
  Values initial{worstOf(lanes.array.element(), beats), Value::integer(0)};
  auto combine = [&](const Values &best, const Values &rival) {
    Value wins = scalarCompare(b, beats, rival[0], best[0]);
    if (!skipsNaN) {
      Value isFirst = b.logicalNot(isMissing(b, best[0]));
      wins = either(b, wins, both(b, isMissing(b, rival[0]), isFirst));
    }
    return Values{b.select(wins, rival[0], best[0]),
                  b.select(wins, rival[1], best[1])};
  };
  return lanes.reduce([&](const Lane &lane) {
    auto termsAt = [&](const Values &at) {
      return Values{lane.at(at), flatPosition(b, lanes.shape, at)};
    };
    return reduceTogether(b, lanes.shape, initial, termsAt, combine,
                          /*firstWins=*/true)[1];
  });
}

static void addExtremes(BuiltinTable &table) {
  for (Comparison beats : {Comparison::Lt, Comparison::Gt}) {
    const char *name = beats == Comparison::Lt ? "min" : "max";
    const char *parameters = "a, axis=, out=, keepdims=, initial=";
    addWithNaNForm(table, name, parameters, [=](Call &call, bool skipsNaN) {
      return extreme(call, beats, skipsNaN);
    });
    addFunction(table, concat("a", name), parameters,
                [=](Call &call) { return extreme(call, beats, false); });
    addWithNaNForm(table, concat("arg", name),
                   "a, axis=, out=, keepdims=", [=](Call &call, bool skipsNaN) {
                     return placeOfExtreme(call, beats, skipsNaN);
                   });
  }
  addFunction(table, "ptp", "a, axis=, out=, keepdims=", [](Call &call) {
    Values arguments{arrayArgument(call, 0), call[1], {}, call[3]};
    Value highest = callNumPy(call.b, "max", arguments);
    return arrayBinary(call.b, Sub, highest,
                       callNumPy(call.b, "min", arguments));
  });
}

void sema::addReductionBuiltins(BuiltinTable &table) {
  addTotals(table);
  addTallies(table);
  addExtremes(table);
}
