// NumPy's elementwise functions of floats and complex numbers.

#include "Builtins/UfuncRules.h"
#include "Constants/Libraries.h"
#include "Promotion.h"
#include "Values/ArrayExpressions.h"
#include "Values/Casts.h"
#include "Values/Elementary.h"
#include "Values/Operators.h"
#include "kjit/Types/MathFunctions.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <numbers>

using namespace kjit;
using namespace kjit::sema;
using enum BinaryKind;
using enum Comparison;

/// Applies `function` to a float, or to each part of a complex number.
static Value byParts(Builder &b, const Value &x,
                     llvm::function_ref<Value(const Value &)> function) {
  if (!x.element().isComplex())
    return function(x);
  Value real = function(b.real(x));
  return b.complex(real, function(b.imag(x)));
}

static Value callLibrary(Call &call, const MathFunction &function) {
  std::string_view name = function.name;
  bool keepsIntegers = call.numeric(0).element().isIntegerOrBool() &&
                       llvm::is_contained({"floor", "ceil", "trunc"}, name);
  Domain domain = keepsIntegers                               ? Domain::Any
                  : hasComplexVersion(name) || name == "rint" ? Domain::Inexact
                                                              : Domain::Float;
  ScalarType type = loopType(call, function.arity, domain);
  return mapAs(call, function.arity, type, [&](Builder &b, const Values &x) {
    if (keepsIntegers)
      return x[0];
    if (name == "rint")
      return byParts(b, x[0], [&](const Value &y) { return b.math(name, y); });
    if (name == "nextafter")
      return nextAfter(b, x[0], x[1]);
    return type.isComplex() ? complexMath(b, name, x[0]) : b.math(name, x);
  });
}

static Value scaled(Builder &b, const Value &x, double factor) {
  ScalarType type = atLeastSingle(x.element());
  return b.cast(b.binary(Mul, b.cast(x, type), floatAs(factor, type)),
                x.element());
}

/// The gap to the next float away from zero; for float16, the next above.
static Value spacingOf(Builder &b, const Values &operands) {
  const Value &x = operands[0];
  ScalarType type = x.element();
  Value toward = floatAs(HUGE_VAL, type);
  if (type != dtype::float16)
    toward = b.select(b.compare(Lt, x, floatAs(0, type)),
                      floatAs(-HUGE_VAL, type), toward);
  Value gap = b.binary(Sub, nextAfter(b, x, toward), x);
  return b.select(isInfinite(b, x), floatAs(NAN, type), gap);
}

static void addSplitter(BuiltinTable &table, const char *name,
                        Value (*split)(Builder &, const Value &)) {
  defineUfunc(
      table, name, 1,
      [=](Call &call) {
        auto part = [&](size_t index) {
          return mapAs(call, 1, loopType(call, 1, Domain::Float),
                       [&](Builder &b, const Values &x) {
                         return split(b, x[0]).items()[index];
                       });
        };
        return call.b.tuple({part(0), part(1)});
      },
      2);
}

static Value loadExponent(Call &call) {
  Builder &b = call.b;
  ScalarType type = loopType(call, 1, Domain::Float);
  if (!call.numeric(1).element().isIntegerOrBool())
    call.refuse(1, "of an integer type");
  return mapElements(b, {call[0], call[1]}, [&](const Values &x) {
    return scaleByPowerOfTwo(b, b.cast(x[0], type), x[1]);
  });
}

static void addRealUfuncs(BuiltinTable &table) {
  for (auto [names, factor] :
       {std::pair("degrees rad2deg", 180 / std::numbers::pi),
        {"radians deg2rad", std::numbers::pi / 180}})
    defineUfunc(table, names, 1, Domain::Float,
                [factor](Builder &b, const Values &x) {
                  return scaled(b, x[0], factor);
                });
  for (std::string name : {"logaddexp", "logaddexp2", "heaviside"})
    defineUfunc(table, name, 2, Domain::Float,
                [=](Builder &b, const Values &x) {
                  return callInType(b, "floats." + name, x);
                });
  defineUfunc(table, "signbit", 1, Domain::Float,
              [](Builder &b, const Values &x) { return hasSignBit(b, x[0]); });
  defineUfunc(table, "spacing", 1, Domain::Float, spacingOf);
  defineUfunc(table, "ldexp", 2, loadExponent);
  addSplitter(table, "frexp", splitExponent);
  addSplitter(table, "modf", splitFraction);

  for (auto [name, infinity] :
       {std::pair("isposinf", HUGE_VAL), {"isneginf", -HUGE_VAL}})
    defineUfunc(table, name, 1, Domain::Float,
                [infinity](Builder &b, const Values &x) {
                  return b.compare(Eq, x[0], floatAs(infinity, x[0].element()));
                });
  defineUfunc(table, "fix", 1, [](Call &call) {
    return callLibrary(call, *findMathFunction("trunc"));
  });
}

static Value roundElements(Call &call) {
  ScalarType own = call.numeric(0).element();
  if (own.isTime() || own.isBool())
    call.refuse(0, "of an integer, float or complex type");
  Value digits = call.has(1) ? call.b.cast(call.integer(1), dtype::int64)
                             : Value::integer(0);
  return mapAs(call, 1, own, [&](Builder &b, const Values &x) {
    auto round = [&](const Value &y) { return roundToDigits(b, y, digits); };
    if (own.isInexact())
      return byParts(b, x[0], round);
    Value coarse = b.cast(round(b.cast(x[0], dtype::float64)), widened(own));
    return b.select(b.compare(Ge, digits, Value::integer(0)), x[0],
                    b.cast(coarse, own));
  });
}

static Value replaceNonFinite(Call &call) {
  ScalarType own = call.numeric(0).element();
  if (call.has(1) && call[1].type.constantTruth() != true)
    call.refuse(1, "True; assign the result to a[...] to change an array");
  return mapAs(call, 1, own, [&](Builder &b, const Values &x) {
    if (!own.isInexact())
      return x[0];
    ScalarType type = own.part();
    auto given = [&](size_t index, const Value &usual) {
      return call.has(index) ? b.cast(call.real(index), type) : usual;
    };
    auto limit = [&](const char *name) {
      return Value{libraryMember(limitsOf(type), name)};
    };
    return byParts(b, x[0], [&](const Value &y) {
      Value high = given(3, limit("max"));
      Value low = given(4, limit("min"));
      Value end = b.select(hasSignBit(b, y), low, high);
      Value kept = b.select(isInfinite(b, y), end, y);
      Value ofNaN = given(2, floatAs(0, type));
      return b.select(isNaN(b, y), ofNaN, kept);
    });
  });
}

static Value angleOf(Call &call) {
  ScalarType type = loopType(call, 1, Domain::Inexact);
  Value inDegrees = truthOf(call.b, call[1]);
  return mapAs(call, 1, type, [&](Builder &b, const Values &x) {
    Value angle = b.math("atan2", {b.imag(x[0]), b.real(x[0])});
    return b.select(inDegrees, scaled(b, angle, 180 / std::numbers::pi), angle);
  });
}

void sema::addFloatUfuncs(BuiltinTable &table) {
  for (const MathFunction &function : mathFunctions()) {
    std::string names(function.numpyName);
    // The array API's name, as `asin` for `arcsin`.
    if (names.starts_with("arc"))
      names += concat(" ", function.name);
    if (!names.empty())
      defineUfunc(table, names, function.arity,
                  [&](Call &call) { return callLibrary(call, function); });
  }
  addRealUfuncs(table);

  for (const char *path : {"numpy.round", "numpy.around"})
    table.function(path, "a, decimals=", roundElements);
  table.function("numpy.nan_to_num",
                 "x, copy=, nan=, posinf=, neginf=", replaceNonFinite);
  table.function("numpy.angle", "z, deg=", angleOf);
  table.function("numpy.sinc", "x", [](Call &call) {
    ScalarType type = loopType(call, 1, Domain::Float);
    return mapAs(call, 1, call[0].element().isFloat() ? type : dtype::float64,
                 [](Builder &b, const Values &x) {
                   return callInType(b, "floats.sinc", x);
                 });
  });
}
