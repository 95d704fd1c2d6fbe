// Functions of one number that `math`, `cmath`, NumPy and CUDA all offer, each
// with typing rules of its own. Here the operands have their final type.

#ifndef KJIT_LIB_SEMA_VALUES_ELEMENTARY_H
#define KJIT_LIB_SEMA_VALUES_ELEMENTARY_H

#include "Values/Builder.h"

namespace kjit::sema {

/// These take any scalar, and test both parts of a complex one.
Value isInfinite(Builder &b, const Value &x);
Value isFinite(Builder &b, const Value &x);

/// These take floats.
Value hasSignBit(Builder &b, const Value &x);
Value nextAfter(Builder &b, const Value &x, const Value &toward);
/// The tuple of `frexp`: a fraction, and an int32 exponent.
Value splitExponent(Builder &b, const Value &x);
/// `ldexp`, with an exponent of any integer type.
Value scaleByPowerOfTwo(Builder &b, const Value &x, const Value &exponent);
/// The tuple of `modf`: the fraction, and the whole part.
Value splitFraction(Builder &b, const Value &x);
/// NumPy's `round`, which scales, rounds and scales back. `digits` is an int64.
Value roundToDigits(Builder &b, const Value &x, const Value &digits);

/// An integer's absolute value as a uint64, which always holds it.
Value magnitudeOf(Builder &b, const Value &integer);

/// Calls a function of the prelude on numbers of one type, which its result
/// has too. Halves are computed in float32.
Value callInType(Builder &b, std::string_view name, Values operands);

Value conjugateOf(Builder &b, const Value &x);
/// Whether `complexMath` knows a function, by its name in C.
bool hasComplexVersion(std::string_view name);
Value complexMath(Builder &b, std::string_view name, const Value &z);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_ELEMENTARY_H
