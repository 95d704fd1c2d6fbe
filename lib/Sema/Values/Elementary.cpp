#include "Values/Elementary.h"

#include "Promotion.h"
#include "Values/Casts.h"
#include "Values/Operators.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace kjit;
using namespace kjit::sema;
using enum BinaryKind;
using enum Comparison;

static Value compareWithInfinity(Builder &b, Comparison comparison,
                                 const Value &x) {
  if (x.element().isComplex()) {
    Value real = compareWithInfinity(b, comparison, b.real(x));
    return b.binary(comparison == Eq ? Or : And, real,
                    compareWithInfinity(b, comparison, b.imag(x)));
  }
  if (!x.element().isFloat())
    return comparison == Eq ? Value::boolean(false) : b.logicalNot(isNaN(b, x));
  return b.compare(comparison, b.math("fabs", x),
                   floatAs(HUGE_VAL, x.element()));
}

Value sema::isInfinite(Builder &b, const Value &x) {
  return compareWithInfinity(b, Eq, x);
}

Value sema::isFinite(Builder &b, const Value &x) {
  return compareWithInfinity(b, Lt, x);
}

static Value signedBitsOf(Builder &b, const Value &x) {
  return bitcast(b, x, {ScalarType::Kind::Signed, x.element().bytes});
}

Value sema::hasSignBit(Builder &b, const Value &x) {
  Value bits = signedBitsOf(b, x);
  return b.compare(Lt, bits, integerAs(0, bits.element()));
}

Value sema::nextAfter(Builder &b, const Value &x, const Value &toward) {
  ScalarType type = x.element();
  if (!type.isHalf())
    return b.math("nextafter", {x, toward});
  Value rises = b.compare(Lt, x, toward);
  Value moves = b.binary(Or, rises, b.compare(Gt, x, toward));
  // A zero leaves on the side of its goal.
  Value isZero = b.compare(Eq, x, floatAs(0, type));
  Value start = b.select(isZero, b.math("copysign", {x, toward}), x);
  Value grows = b.compare(Ne, rises, hasSignBit(b, start));
  Value step =
      b.select(grows, integerAs(1, dtype::int16), integerAs(-1, dtype::int16));
  Value next = bitcast(b, b.binary(Add, signedBitsOf(b, start), step), type);
  return b.select(moves, next, b.select(isNaN(b, x), x, toward));
}

namespace {
/// The bits of float32 or float64.
struct Format {
  explicit Format(ScalarType type)
      : type(type), word{ScalarType::Kind::Signed, type.bytes},
        fractionBits(type == dtype::float32 ? 23 : 52),
        bias(type == dtype::float32 ? 127 : 1023) {}

  Value constant(int64_t value) const { return integerAs(value, word); }

  /// `exponent` is a word, and that of a normal number.
  Value powerOfTwo(Builder &b, const Value &exponent) const {
    return bitcast(b,
                   b.binary(Shl, b.binary(Add, exponent, constant(bias)),
                            constant(fractionBits)),
                   type);
  }

  ScalarType type;
  ScalarType word;
  int64_t fractionBits;
  int64_t bias;
};
} // namespace

Value sema::splitExponent(Builder &b, const Value &x) {
  Format f(atLeastSingle(x.element()));
  Value wide = b.cast(x, f.type);
  Value isSubnormal = b.compare(Lt, b.math("fabs", wide),
                                f.powerOfTwo(b, f.constant(1 - f.bias)));
  Value lift = b.select(isSubnormal, f.constant(f.fractionBits), f.constant(0));
  Value bits = signedBitsOf(b, b.binary(Mul, wide, f.powerOfTwo(b, lift)));
  Value field = b.binary(And, b.binary(Shr, bits, f.constant(f.fractionBits)),
                         f.constant(2 * f.bias + 1));
  Value excess = b.binary(Sub, field, f.constant(f.bias - 1));
  Value fraction = bitcast(
      b, b.binary(Sub, bits, b.binary(Shl, excess, f.constant(f.fractionBits))),
      f.type);
  Value splits = b.cast(wide, dtype::boolean);
  splits = b.binary(And, splits, isFinite(b, wide));
  Value exponent = b.select(splits, b.binary(Sub, excess, lift), f.constant(0));
  fraction = b.cast(b.select(splits, fraction, wide), x.element());
  return b.tuple({fraction, b.cast(exponent, dtype::int32)});
}

Value sema::scaleByPowerOfTwo(Builder &b, const Value &x,
                              const Value &exponent) {
  Format f(atLeastSingle(x.element()));
  Values parts = splitExponent(b, b.cast(x, f.type)).items();
  Value total =
      exponent.element() == dtype::uint64
          ? b.binary(Min, exponent, integerAs(INT64_MAX, dtype::uint64))
          : exponent;
  total = b.cast(total, dtype::int64);
  total = b.binary(SaturatingAdd, total, b.cast(parts[1], dtype::int64));
  // Beyond this every result is zero or infinite.
  int64_t reach = f.bias + f.fractionBits + 2;
  total = b.cast(b.binary(Max, b.binary(Min, total, Value::integer(reach)),
                          Value::integer(-reach)),
                 f.word);
  // The first product is exact, so only the second rounds.
  Value half = b.binary(Shr, total, f.constant(1));
  Value scaled = b.binary(Mul, parts[0], f.powerOfTwo(b, half));
  return b.cast(
      b.binary(Mul, scaled, f.powerOfTwo(b, b.binary(Sub, total, half))),
      x.element());
}

Value sema::splitFraction(Builder &b, const Value &x) {
  Value whole = b.math("trunc", x);
  Value fraction = b.binary(Sub, x, whole);
  fraction = b.select(isInfinite(b, x), floatAs(0, x.element()), fraction);
  return b.tuple({b.math("copysign", {fraction, x}), whole});
}

Value sema::roundToDigits(Builder &b, const Value &x, const Value &digits) {
  if (digits.type.constantInteger() == 0)
    return b.math("rint", x);
  Value power =
      b.cast(b.callPrelude("floats.power_of_ten", {digits}), x.element());
  auto round = [&](BinaryKind there, BinaryKind back) {
    return b.binary(back, b.math("rint", b.binary(there, x, power)), power);
  };
  Value fine = round(Mul, Div);
  Value coarse = round(Div, Mul);
  return b.select(b.compare(Ge, digits, Value::integer(0)), fine, coarse);
}

Value sema::magnitudeOf(Builder &b, const Value &integer) {
  return b.cast(scalarAbs(b, b.cast(integer, widened(integer.element()))),
                dtype::uint64);
}

Value sema::callInType(Builder &b, std::string_view name, Values operands) {
  ScalarType type = operands[0].element();
  for (Value &operand : operands)
    operand = b.cast(operand, atLeastSingle(type)).withWeak(false);
  return b.cast(b.callPrelude(name, std::move(operands)), type);
}

Value sema::conjugateOf(Builder &b, const Value &x) {
  if (!x.element().isComplex())
    return x;
  Value real = b.real(x);
  return b.complex(real, b.negateFloat(b.imag(x)));
}

static bool isInverseFunction(std::string_view name) {
  return llvm::is_contained({"acos", "acosh", "asin", "asinh", "atan", "atanh"},
                            name);
}

bool sema::hasComplexVersion(std::string_view name) {
  return isInverseFunction(name) ||
         llvm::is_contained({"cos", "cosh", "exp", "exp2", "expm1", "log",
                             "log10", "log1p", "log2", "sin", "sinh", "sqrt",
                             "tan", "tanh"},
                            name);
}

Value sema::complexMath(Builder &b, std::string_view name, const Value &z) {
  Value operand = isInverseFunction(name) ? b.cast(z, dtype::complex128) : z;
  return b.cast(callInType(b, concat("complexes.", name), {operand}),
                z.element());
}
