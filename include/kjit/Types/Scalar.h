#ifndef KJIT_TYPES_SCALAR_H
#define KJIT_TYPES_SCALAR_H

#include "kjit/Types/ScalarType.h"

namespace kjit {

/// A number or a time with its type: a constant, or an argument of a launch.
class KJIT_EXPORT Scalar {
public:
  /// An integer, a bool or a time from the low bits of `value`.
  static Scalar ofInteger(ScalarType type, int64_t value);
  /// A float or complex number, rounded to `type`.
  static Scalar ofFloat(ScalarType type, double real, double imag = 0);
  /// From its bytes in memory. `type` is not complex.
  static Scalar ofBits(ScalarType type, uint64_t bits);
  static Scalar ofBool(bool value) { return ofInteger(dtype::boolean, value); }
  static Scalar ofInt64(int64_t value) {
    return ofInteger(dtype::int64, value);
  }

  ScalarType type() const { return scalarType; }

  /// An integer, a bool or a time, extended to 64 bits as its type says.
  int64_t asSigned() const { return integer; }
  uint64_t asUnsigned() const { return uint64_t(integer); }
  /// The parts of a float or complex number.
  double real() const { return realPart; }
  double imag() const { return imagPart; }
  /// The bytes of all but an imaginary part, in the low bits.
  uint64_t bits() const;
  bool isTrue() const { return integer != 0 || realPart != 0 || imagPart != 0; }

  /// The kernel language's cast. Integers wrap; a float saturates to an
  /// integer and NaN gives 0; a real type takes a complex number's real part.
  /// A time acts as its count.
  Scalar cast(ScalarType to) const;

  /// The same type and the same bits.
  bool operator==(const Scalar &other) const;

private:
  ScalarType scalarType;
  int64_t integer = 0;
  double realPart = 0;
  double imagPart = 0;
};

/// Prints as Python does.
KJIT_EXPORT std::ostream &operator<<(std::ostream &out, const Scalar &value);

} // namespace kjit

#endif // KJIT_TYPES_SCALAR_H
