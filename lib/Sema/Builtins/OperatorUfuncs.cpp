// NumPy's ufuncs of arithmetic, comparison and logic.

#include "Builtins/UfuncRules.h"
#include "Promotion.h"
#include "Values/ArrayExpressions.h"
#include "Values/Casts.h"
#include "Values/Elementary.h"
#include "Values/Operators.h"
#include "Values/Times.h"

using namespace kjit;
using namespace kjit::sema;
using enum BinaryKind;
using enum Comparison;
using Operator = ast::Operator;

static Value applyOperator(Call &call, Operator op) {
  return arrayBinary(call.b, op, call.numeric(0), call.numeric(1));
}

static Value truncatedRemainder(Builder &b, const Values &x) {
  ScalarType type = x[0].element();
  if (type.isFloat())
    return b.math("fmod", x);
  Value size = magnitudeOf(b, x[0]);
  Value rest = b.cast(b.binary(Mod, size, magnitudeOf(b, x[1])), type);
  Value zero = integerAs(0, type);
  Value negated = b.binary(Sub, zero, rest);
  return b.select(b.compare(Lt, x[0], zero), negated, rest);
}

static void addBinary(BuiltinTable &table) {
  const std::pair<const char *, Operator> operators[] = {
      {"add", Operator::Add},
      {"subtract", Operator::Sub},
      {"multiply", Operator::Mult},
      {"divide true_divide", Operator::Div},
      {"floor_divide", Operator::FloorDiv},
      {"remainder mod", Operator::Mod},
      {"power pow", Operator::Pow},
      {"bitwise_and", Operator::BitAnd},
      {"bitwise_or", Operator::BitOr},
      {"bitwise_xor", Operator::BitXor},
      {"left_shift bitwise_left_shift", Operator::LShift},
      {"right_shift bitwise_right_shift", Operator::RShift}};
  for (auto [names, op] : operators)
    defineUfunc(table, names, 2,
                [op](Call &call) { return applyOperator(call, op); });
  defineUfunc(
      table, "divmod", 2,
      [](Call &call) {
        return call.b.tuple({applyOperator(call, Operator::FloorDiv),
                             applyOperator(call, Operator::Mod)});
      },
      2);
  defineUfunc(table, "float_power", 2, [](Call &call) {
    ScalarType type =
        commonType(loopType(call, 2, Domain::Inexact), dtype::float64);
    return mapAs(call, 2, type, [](Builder &b, const Values &x) {
      return scalarBinary(b, Operator::Pow, x[0], x[1]);
    });
  });
  defineUfunc(table, "fmod", 2, Domain::Real, truncatedRemainder);
  for (std::string name : {"gcd", "lcm"})
    defineUfunc(
        table, name, 2, Domain::Integer, [=](Builder &b, const Values &x) {
          return b.cast(
              b.callPrelude("integers." + name,
                            {magnitudeOf(b, x[0]), magnitudeOf(b, x[1])}),
              x[0].element());
        });
}

static Value signOf(Builder &b, const Values &operands) {
  const Value &x = operands[0];
  ScalarType type = x.element();
  if (type.isComplex())
    return callInType(b, "complexes.sign", operands);
  if (type.isTimedelta())
    return b.select(isNaN(b, x), x,
                    bitcast(b, signOf(b, {countOf(b, x)}), type));
  Value zero = integerAs(0, type);
  Value sign = b.select(b.compare(Lt, x, zero), integerAs(-1, type), zero);
  sign = b.select(b.compare(Gt, x, zero), integerAs(1, type), sign);
  return type.isFloat() ? b.select(isNaN(b, x), x, sign) : sign;
}

static void addUnary(BuiltinTable &table) {
  using enum ast::UnaryOperator;
  for (auto [names, op] : {std::pair("negative", USub),
                           {"positive", UAdd},
                           {"invert bitwise_not bitwise_invert", Invert}})
    defineUfunc(table, names, 1, [op](Call &call) {
      bool keepsType = op == Invert || call.numeric(0).element().isTime();
      ScalarType type =
          loopType(call, 1, keepsType ? Domain::Any : Domain::Number);
      return mapAs(call, 1, type, [&](Builder &b, const Values &x) {
        return b.cast(scalarUnary(b, op, x[0]), type);
      });
    });
  defineUfunc(table, "absolute abs", 1, Domain::Any,
              [](Builder &b, const Values &x) { return scalarAbs(b, x[0]); });
  defineUfunc(table, "conjugate conj", 1, Domain::Number,
              [](Builder &b, const Values &x) { return conjugateOf(b, x[0]); });
  defineUfunc(table, "sign", 1, [](Call &call) {
    bool isSpan = call.numeric(0).element().isTimedelta();
    return mapAs(call, 1,
                 loopType(call, 1, isSpan ? Domain::Any : Domain::Number),
                 signOf);
  });
  defineUfunc(table, "square", 1, Domain::Number,
              [](Builder &b, const Values &x) {
                return b.cast(scalarBinary(b, Operator::Mult, x[0], x[0]),
                              x[0].element());
              });
  defineUfunc(table, "reciprocal", 1, Domain::Number,
              [](Builder &b, const Values &x) {
                ScalarType type = x[0].element();
                Value one = integerAs(1, type);
                if (type.isInexact())
                  return scalarBinary(b, Operator::Div, one, x[0]);
                Value isUnit = b.compare(Eq, scalarAbs(b, x[0]), one);
                return b.select(isUnit, x[0], integerAs(0, type));
              });
  defineUfunc(table, "bitwise_count", 1, Domain::Integer,
              [](Builder &b, const Values &x) {
                return b.cast(b.emit(code::Bits{"count_ones"},
                                     magnitudeOf(b, x[0]),
                                     Type::ofScalar(dtype::uint64)),
                              dtype::uint8);
              });
}

/// NumPy orders complex numbers by their real parts, and then by the others.
static Value compareInOrder(Builder &b, Comparison comparison, const Value &x,
                            const Value &y) {
  if (!x.element().isComplex() || comparison == Eq || comparison == Ne)
    return scalarCompare(b, comparison, x, y);
  Value xr = b.real(x), xi = b.imag(x), yr = b.real(y), yi = b.imag(y);
  Value byReal = b.compare(comparison, xr, yr);
  byReal = b.binary(And, byReal, b.compare(Eq, xi, xi));
  byReal = b.binary(And, byReal, b.compare(Eq, yi, yi));
  Value byImag = b.compare(comparison, xi, yi);
  return b.select(b.compare(Eq, xr, yr), byImag, byReal);
}

static void addComparisons(BuiltinTable &table) {
  const std::pair<const char *, Comparison> comparisons[] = {
      {"equal", Eq},      {"not_equal", Ne}, {"less", Lt},
      {"less_equal", Le}, {"greater", Gt},   {"greater_equal", Ge}};
  for (auto [name, comparison] : comparisons)
    defineUfunc(table, name, 2, [comparison](Call &call) {
      if (ScalarType type = loopType(call, 2, Domain::Any); type.isComplex())
        return mapAs(call, 2, type, [&](Builder &b, const Values &x) {
          return compareInOrder(b, comparison, x[0], x[1]);
        });
      return arrayCompare(call.b, comparison, call[0], call[1]);
    });

  for (auto [name, beats, nanWins] : {std::tuple("minimum", Lt, true),
                                      {"maximum", Gt, true},
                                      {"fmin", Lt, false},
                                      {"fmax", Gt, false}})
    defineUfunc(table, name, 2, Domain::Any, [=](Builder &b, const Values &x) {
      if (x[0].element().isIntegerOrBool())
        return pickExtreme(b, beats, x[0], x[1], nanWins);
      Value wins = compareInOrder(b, beats, x[1], x[0]);
      wins = b.binary(Or, wins, isNaN(b, x[nanWins ? 1 : 0]));
      wins = b.binary(And, wins, b.logicalNot(isNaN(b, x[nanWins ? 0 : 1])));
      return b.select(wins, x[1], x[0]);
    });
}

static void addLogic(BuiltinTable &table) {
  for (auto [name, kind] : {std::pair("logical_and", And),
                            {"logical_or", Or},
                            {"logical_xor", Xor}})
    defineUfunc(table, name, 2, [kind](Call &call) {
      return mapAs(call, 2, dtype::boolean, [&](Builder &b, const Values &x) {
        return b.binary(kind, x[0], x[1]);
      });
    });
  defineUfunc(table, "logical_not", 1, [](Call &call) {
    return mapAs(call, 1, dtype::boolean, [](Builder &b, const Values &x) {
      return b.logicalNot(x[0]);
    });
  });
  for (auto [name, test] : {std::pair("isnan", &isNaN),
                            {"isinf", &isInfinite},
                            {"isfinite", &isFinite}})
    defineUfunc(table, name, 1, Domain::Any,
                [test](Builder &b, const Values &x) { return test(b, x[0]); });
  defineUfunc(table, "isnat", 1, [](Call &call) {
    if (!call.numeric(0).element().isTime())
      call.refuse(0, "a datetime64 or a timedelta64");
    return mapAs(call, 1, call[0].element(),
                 [](Builder &b, const Values &x) { return isNaN(b, x[0]); });
  });
}

void sema::addOperatorUfuncs(BuiltinTable &table) {
  addBinary(table);
  addUnary(table);
  addComparisons(table);
  addLogic(table);
}
