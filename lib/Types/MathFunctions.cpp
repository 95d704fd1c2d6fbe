#include "kjit/Types/MathFunctions.h"

#include <array>
#include <cmath>

using namespace kjit;

#define UNARY(c, math, numpy, intrinsic)                                       \
  MathFunction {                                                               \
    #c, math, numpy, 1, intrinsic, [](double x, double) { return std::c(x); }  \
  }
#define BINARY(c, math, numpy, intrinsic)                                      \
  MathFunction {                                                               \
    #c, math, numpy, 2, intrinsic,                                             \
        [](double x, double y) { return std::c(x, y); }                        \
  }

static constexpr std::array table{
    UNARY(sqrt, "sqrt", "sqrt", true),
    UNARY(fabs, "fabs", "fabs", true),
    UNARY(floor, "floor", "floor", true),
    UNARY(ceil, "ceil", "ceil", true),
    UNARY(trunc, "trunc", "trunc", true),
    UNARY(rint, "", "rint", true),
    BINARY(copysign, "copysign", "copysign", true),
    BINARY(nextafter, "nextafter", "nextafter", false),
    BINARY(remainder, "remainder", "", false),
    UNARY(cbrt, "cbrt", "cbrt", false),
    UNARY(exp, "exp", "exp", false),
    UNARY(exp2, "exp2", "exp2", false),
    MathFunction{"exp10", "", "", 1, false,
                 [](double x, double) { return std::pow(10, x); }},
    UNARY(expm1, "expm1", "expm1", false),
    UNARY(log, "log", "log", false),
    UNARY(log2, "log2", "log2", false),
    UNARY(log10, "log10", "log10", false),
    UNARY(log1p, "log1p", "log1p", false),
    UNARY(sin, "sin", "sin", false),
    UNARY(cos, "cos", "cos", false),
    UNARY(tan, "tan", "tan", false),
    UNARY(asin, "asin", "arcsin", false),
    UNARY(acos, "acos", "arccos", false),
    UNARY(atan, "atan", "arctan", false),
    UNARY(sinh, "sinh", "sinh", false),
    UNARY(cosh, "cosh", "cosh", false),
    UNARY(tanh, "tanh", "tanh", false),
    UNARY(asinh, "asinh", "arcsinh", false),
    UNARY(acosh, "acosh", "arccosh", false),
    UNARY(atanh, "atanh", "arctanh", false),
    UNARY(erf, "erf", "", false),
    UNARY(erfc, "erfc", "", false),
    UNARY(tgamma, "gamma", "", false),
    UNARY(lgamma, "lgamma", "", false),
    BINARY(atan2, "atan2", "arctan2", false),
    BINARY(hypot, "hypot", "hypot", false),
    BINARY(fmod, "fmod", "", false),
    BINARY(pow, "pow", "", false),
};

std::span<const MathFunction> kjit::mathFunctions() { return table; }

const MathFunction *kjit::findMathFunction(std::string_view name) {
  for (const MathFunction &function : table)
    if (function.name == name)
      return &function;
  return nullptr;
}
