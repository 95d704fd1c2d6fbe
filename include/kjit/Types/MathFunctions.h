#ifndef KJIT_TYPES_MATHFUNCTIONS_H
#define KJIT_TYPES_MATHFUNCTIONS_H

#include <span>
#include <string_view>

namespace kjit {

/// A function from floats to a float of the same type.
struct MathFunction {
  /// Its name in C. libm and libdevice derive theirs from this.
  std::string_view name;
  /// Its names in Python's `math` and in NumPy, if it has them.
  std::string_view mathName;
  std::string_view numpyName;
  unsigned arity;
  /// Whether LLVM has an exact intrinsic `llvm.<name>`, so that no library is
  /// needed.
  bool isIntrinsic;
  /// For module constants, which Python would compute with libm too.
  double (*evaluate)(double, double);
};

std::span<const MathFunction> mathFunctions();
const MathFunction *findMathFunction(std::string_view name);

} // namespace kjit

#endif // KJIT_TYPES_MATHFUNCTIONS_H
