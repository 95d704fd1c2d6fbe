// Python's `math`, and NumPy's ufuncs of the same functions.

#include "Builtins/Builtins.h"
#include "Promotion.h"
#include "Values/ArrayExpressions.h"
#include "Values/Operators.h"
#include "kjit/Support/MathFunctions.h"

#include <cmath>
#include <numbers>

using namespace kjit;
using namespace kjit::sema;

/// The arguments, as the float type that numba-cuda computes them in. Where it
/// has no version of the function for integers, small ones go to float32.
static Values floatArguments(Call &call, unsigned count,
                             bool takesIntegers = true) {
  ScalarType type = takesIntegers ? call.real(0).element() : dtype::float32;
  for (unsigned index = 0; index < count; ++index)
    type = arithmeticType(type, call.real(index).element());
  Values values;
  for (unsigned index = 0; index < count; ++index)
    values.push_back(
        call.b.cast(call[index], type.isFloat() ? type : dtype::float64));
  return values;
}

static Value mathPow(Call &call) {
  Builder &b = call.b;
  if (!call.real(1).element().isInteger())
    return b.math("pow", floatArguments(call, 2, false));
  ScalarType own = call.real(0).element();
  ScalarType exponent = call[1].element();
  auto isSmall = [](ScalarType type) {
    return arithmeticType(type, dtype::float32) == dtype::float32;
  };
  bool isSingle =
      isSmall(own) && (isSmall(exponent) || exponent == dtype::int32 ||
                       (own.isFloat() && exponent == dtype::uint16));
  Value base = b.cast(call[0], dtype::float64);
  Value result = call[1].type.constantInteger() == 2
                     ? b.binary(BinaryKind::Mul, base, base)
                     : b.callPrelude("arithmetic.exact_power", {base, call[1]});
  return b.cast(result, isSingle ? dtype::float32 : dtype::float64);
}

static Value numpyMath(Call &call, const MathFunction &function) {
  Builder &b = call.b;
  Values operands;
  for (unsigned index = 0; index < function.arity; ++index) {
    operands.push_back(call.numeric(index));
    if (call[index].element().isComplex())
      call.refuse(index, "real");
  }
  // NumPy leaves whole numbers in their own type.
  if (call[0].type.isArray() && call[0].element().isIntegerOrBool() &&
      llvm::is_contained({"floor", "ceil", "trunc"}, function.name))
    return mapElements(b, operands, [](const Values &x) { return x[0]; });
  ScalarType type =
      commonType(numpyCommonType(operands.front().type, operands.back().type),
                 dtype::float32);
  return mapElements(b, operands, [&](const Values &x) {
    return b.math(function.name, castScalars(b, x, type));
  });
}

/// Defines `math.<name>` and `numpy.<name>` from a test on one float.
static void addClassifier(BuiltinTable &table, const std::string &name,
                          Comparison withInfinity) {
  auto test = [=](Builder &b, const Value &x) {
    if (!x.element().isFloat())
      return Value::boolean(withInfinity == Comparison::Lt);
    if (withInfinity == Comparison::Ne)
      return isNaN(b, x);
    return b.compare(withInfinity, b.math("fabs", x),
                     Value::constant(Scalar::ofFloat(x.element(), HUGE_VAL)));
  };
  table.function("math." + name, "x", [=](Call &call) {
    return test(call.b, call.real(0)).withWeak(true);
  });
  table.function("numpy." + name, "x", [=](Call &call) {
    if (call.numeric(0).element().isComplex())
      call.refuse(0, "real");
    return mapElements(call.b, {call[0]},
                       [&](const Values &x) { return test(call.b, x[0]); });
  });
}

static void addScaling(BuiltinTable &table, const std::string &path,
                       double factor) {
  table.function(path, "x", [=](Call &call) {
    Value x = floatArguments(call, 1)[0];
    Value scale = Value::constant(Scalar::ofFloat(x.element(), factor));
    return call.b.binary(BinaryKind::Mul, x, scale).withWeak(true);
  });
}

void sema::addMathBuiltins(BuiltinTable &table) {
  for (const MathFunction &function : mathFunctions()) {
    const char *parameters = function.arity == 1 ? "x" : "x, y";
    if (!function.mathName.empty())
      table.function(
          concat("math.", function.mathName), parameters, [&](Call &call) {
            bool takesIntegers =
                !llvm::is_contained({"copysign", "fmod"}, function.name);
            Value result =
                function.name == "pow"
                    ? mathPow(call)
                    : call.b.math(
                          function.name,
                          floatArguments(call, function.arity, takesIntegers));
            return result.withWeak(true);
          });
    if (!function.numpyName.empty())
      table.function(concat("numpy.", function.numpyName), parameters,
                     [&](Call &call) { return numpyMath(call, function); });
  }
  addClassifier(table, "isnan", Comparison::Ne);
  addClassifier(table, "isinf", Comparison::Eq);
  addClassifier(table, "isfinite", Comparison::Lt);
  addScaling(table, "math.degrees", 180 / std::numbers::pi);
  addScaling(table, "math.radians", std::numbers::pi / 180);

  table.function("numba.cuda.fma", "a, b, c", [](Call &call) {
    Values inputs = floatArguments(call, 3);
    return call.b.emit(code::Fma{}, inputs,
                       Type::ofScalar(inputs[0].element()));
  });
}
