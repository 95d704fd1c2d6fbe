#include "kjit/Types/Arithmetic.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/Support/ErrorHandling.h"

#include <algorithm>
#include <cassert>

using namespace kjit;

WideInt kjit::toWide(const Scalar &integer) {
  return integer.type().isUnsigned() ? WideInt(integer.asUnsigned())
                                     : WideInt(integer.asSigned());
}

WideInt kjit::lowestOf(ScalarType integerType) {
  // The count below is NaT.
  if (integerType.isTime())
    return -highestOf(integerType);
  return integerType.isSigned() ? -highestOf(integerType) - 1 : 0;
}

WideInt kjit::highestOf(ScalarType integerType) {
  if (integerType.isBool())
    return 1;
  return (WideInt(1) << (integerType.bits() - !integerType.isUnsigned())) - 1;
}

WideInt kjit::floorDivide(WideInt dividend, WideInt divisor) {
  bool roundedUp = dividend % divisor != 0 && (dividend < 0) != (divisor < 0);
  return dividend / divisor - roundedUp;
}

/// The result before it wraps to `type`.
static WideInt evaluateIntegers(BinaryKind kind, ScalarType type, WideInt a,
                                WideInt b) {
  bool shiftsOut = b < 0 || b >= type.bits();
  switch (kind) {
  case BinaryKind::Add:
    return a + b;
  case BinaryKind::Sub:
    return a - b;
  case BinaryKind::Mul: {
    uint64_t product = uint64_t(a) * uint64_t(b);
    return product;
  }
  case BinaryKind::FloorDiv:
    return b == 0 ? 0 : floorDivide(a, b);
  case BinaryKind::Mod:
    return b == 0 ? 0 : a - floorDivide(a, b) * b;
  case BinaryKind::And:
    return a & b;
  case BinaryKind::Or:
    return a | b;
  case BinaryKind::Xor:
    return a ^ b;
  case BinaryKind::Shl:
    return shiftsOut ? 0 : uint64_t(a) << int(b);
  case BinaryKind::Shr:
    return a >> (shiftsOut ? 64 : int(b));
  case BinaryKind::Min:
    return std::min(a, b);
  case BinaryKind::Max:
    return std::max(a, b);
  case BinaryKind::SaturatingAdd:
    return std::clamp(a + b, lowestOf(type), highestOf(type));
  case BinaryKind::Div:
    break;
  }
  llvm_unreachable("not an operation on integers");
}

/// For these operations, rounding a float32 result twice does no harm.
static double evaluateFloats(BinaryKind kind, double a, double b) {
  switch (kind) {
  case BinaryKind::Add:
    return a + b;
  case BinaryKind::Sub:
    return a - b;
  case BinaryKind::Mul:
    return a * b;
  case BinaryKind::Div:
    return a / b;
  case BinaryKind::Min:
    return minimumnum(llvm::APFloat(a), llvm::APFloat(b)).convertToDouble();
  case BinaryKind::Max:
    return maximumnum(llvm::APFloat(a), llvm::APFloat(b)).convertToDouble();
  default:
    llvm_unreachable("not an operation on floats");
  }
}

Scalar kjit::evaluate(BinaryKind kind, const Scalar &lhs, const Scalar &rhs) {
  ScalarType type = lhs.type();
  assert(type == rhs.type() && !type.isComplex());
  if (type.isFloat())
    return Scalar::ofFloat(type, evaluateFloats(kind, lhs.real(), rhs.real()));
  return Scalar::ofInteger(
      type, int64_t(evaluateIntegers(kind, type, toWide(lhs), toWide(rhs))));
}

template <typename Number>
static bool compare(Comparison comparison, Number a, Number b) {
  switch (comparison) {
  case Comparison::Eq:
    return a == b;
  case Comparison::Ne:
    return a != b;
  case Comparison::Lt:
    return a < b;
  case Comparison::Le:
    return a <= b;
  case Comparison::Gt:
    return a > b;
  case Comparison::Ge:
    return a >= b;
  }
  llvm_unreachable("unknown comparison");
}

bool kjit::evaluate(Comparison comparison, const Scalar &lhs,
                    const Scalar &rhs) {
  assert(lhs.type() == rhs.type() && !lhs.type().isComplex());
  return lhs.type().isFloat() ? compare(comparison, lhs.real(), rhs.real())
                              : compare(comparison, toWide(lhs), toWide(rhs));
}

Scalar kjit::negate(const Scalar &value) {
  if (value.type().isInteger())
    return Scalar::ofInteger(value.type(), int64_t(-toWide(value)));
  return Scalar::ofFloat(value.type(), -value.real(), -value.imag());
}

Comparison kjit::inverse(Comparison comparison) {
  using enum Comparison;
  return std::array{Ne, Eq, Ge, Gt, Le, Lt}[size_t(comparison)];
}

Comparison kjit::mirror(Comparison comparison) {
  using enum Comparison;
  return std::array{Eq, Ne, Gt, Ge, Lt, Le}[size_t(comparison)];
}
