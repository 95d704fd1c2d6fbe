#include "Promotion.h"

#include "kjit/Types/Time.h"

using namespace kjit;
using namespace kjit::sema;

static bool fitsFloat32(ScalarType type) {
  return type.part() == dtype::float32 || type.bytes <= 2;
}

static ScalarType inexactType(ScalarType a, ScalarType b, bool isSingle) {
  ScalarType part = isSingle ? dtype::float32 : dtype::float64;
  return a.isComplex() || b.isComplex() ? complexOf(part) : part;
}

ScalarType sema::commonType(ScalarType a, ScalarType b) {
  if (a.kind > b.kind)
    std::swap(a, b);
  if (b.isTime())
    return b.withUnit(std::max(a.unit, b.unit));
  if (a.isHalf() && b.isHalf() && a != b)
    return dtype::float32;
  if (a.kind == b.kind)
    return a.bytes > b.bytes ? a : b;
  if (a.isBool() || (a.bytes == 1 && b.isHalf()))
    return b;
  if (!b.isInteger())
    return inexactType(a, b, fitsFloat32(a) && fitsFloat32(b));
  // Here `a` is unsigned and `b` is signed.
  if (a.bytes < b.bytes)
    return b;
  return a == dtype::uint64 ? dtype::float64
                            : ScalarType{b.kind, uint8_t(a.bytes * 2)};
}

bool sema::canShareType(ScalarType a, ScalarType b) {
  if (!a.isTime() && !b.isTime())
    return true;
  TimeUnit coarse = std::min(a.unit, b.unit);
  TimeUnit fine = std::max(a.unit, b.unit);
  // A date in months is also one in days, but a span is not.
  if (a.isDatetime() && isCalendarUnit(coarse) && !isCalendarUnit(fine))
    coarse = std::min(fine, TimeUnit::Days);
  return a.kind == b.kind && unitRatio(coarse, fine);
}

/// Whether numba-cuda converts `other` to `half` for their arithmetic.
static bool absorbs(ScalarType half, ScalarType other) {
  return half.isHalf() &&
         (other == half || other == dtype::int8 ||
          other == (half.isBrainFloat ? dtype::uint8 : dtype::boolean));
}

ScalarType sema::arithmeticType(ScalarType a, ScalarType b) {
  if (a.isTime() || b.isTime())
    return commonType(a, b);
  if (absorbs(a, b) || absorbs(b, a))
    return a.isHalf() ? a : b;
  if (a.isIntegerOrBool() && b.isIntegerOrBool())
    return a.isUnsigned() && b.isUnsigned() ? dtype::uint64 : dtype::int64;
  // Unlike NumPy, Numba does not count uint16 as fitting float32 here.
  return inexactType(a, b,
                     fitsFloat32(a) && fitsFloat32(b) && a != dtype::uint16 &&
                         b != dtype::uint16);
}

ScalarType sema::numpyCommonType(const Type &a, const Type &b) {
  if (a.weak() == b.weak() || a.element().isTime() || b.element().isTime())
    return commonType(a.element(), b.element());
  ScalarType weak = a.weak() ? a.element() : b.element();
  ScalarType strong = a.weak() ? b.element() : a.element();
  if (weak.kind <= strong.kind || (weak.isInteger() && strong.isInteger()))
    return strong;
  if (weak.isComplex())
    return complexOf(strong);
  return weak.isFloat() ? dtype::float64 : dtype::int64;
}

ScalarType sema::numpyOperatorType(ast::Operator op, const Type &a,
                                   const Type &b) {
  using enum ast::Operator;
  ScalarType type = numpyCommonType(a, b);
  if (op == Div && type.isIntegerOrBool())
    return dtype::float64;
  bool keepsBool = op == Add || op == Sub || op == Mult || op == BitAnd ||
                   op == BitOr || op == BitXor;
  return type.isBool() && !keepsBool ? dtype::int8 : type;
}

std::optional<ScalarType> sema::adoptedType(const Type &literal,
                                            const Type &other) {
  if (!literal.weak() || !literal.constant() || other.weak() ||
      other.element().isTime())
    return std::nullopt;
  ScalarType type = numpyCommonType(literal, other);
  if (type.isInteger() &&
      toWide(literal.constant()->cast(type)) != toWide(*literal.constant()))
    return std::nullopt;
  return type;
}
