// The kernel language's operators on constants. Type inference and the
// dialect's folders both use these, so that they cannot disagree.

#ifndef KJIT_TYPES_ARITHMETIC_H
#define KJIT_TYPES_ARITHMETIC_H

#include "kjit/Types/Scalar.h"

namespace kjit {

enum class BinaryKind : uint8_t {
  Add,
  Sub,
  Mul,
  Div,
  FloorDiv,
  Mod,
  And,
  Or,
  Xor,
  Shl,
  Shr,
  Min,
  Max,
  SaturatingAdd,
};

enum class Comparison : uint8_t { Eq, Ne, Lt, Le, Gt, Ge };

/// Holds every value of every integer type, and the product of two signed ones.
using WideInt = __int128;

WideInt toWide(const Scalar &integer);
WideInt lowestOf(ScalarType integerType);
WideInt highestOf(ScalarType integerType);

/// The quotient rounded down. The divisor is not zero.
WideInt floorDivide(WideInt dividend, WideInt divisor);

/// Both operands have one type, which is not complex. Floats take only the
/// first four kinds, `Min` and `Max`, and integers all but `Div`.
Scalar evaluate(BinaryKind kind, const Scalar &lhs, const Scalar &rhs);
bool evaluate(Comparison comparison, const Scalar &lhs, const Scalar &rhs);
Scalar negate(const Scalar &value);

/// What holds of two integers when `comparison` does not.
Comparison inverse(Comparison comparison);
/// The same comparison, with its operands exchanged.
Comparison mirror(Comparison comparison);

} // namespace kjit

#endif // KJIT_TYPES_ARITHMETIC_H
