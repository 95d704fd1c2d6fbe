#include "Promotion.h"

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
  if (a.kind == b.kind)
    return a.bytes > b.bytes ? a : b;
  if (a.isBool())
    return b;
  if (!b.isInteger())
    return inexactType(a, b, fitsFloat32(a) && fitsFloat32(b));
  // Here `a` is unsigned and `b` is signed.
  if (a.bytes < b.bytes)
    return b;
  return a == dtype::uint64 ? dtype::float64
                            : ScalarType{b.kind, uint8_t(a.bytes * 2)};
}

ScalarType sema::arithmeticType(ScalarType a, ScalarType b) {
  if (a.isIntegerOrBool() && b.isIntegerOrBool())
    return a.isUnsigned() && b.isUnsigned() ? dtype::uint64 : dtype::int64;
  // Unlike NumPy, Numba does not count uint16 as fitting float32 here.
  return inexactType(a, b,
                     fitsFloat32(a) && fitsFloat32(b) && a != dtype::uint16 &&
                         b != dtype::uint16);
}

ScalarType sema::numpyCommonType(const Type &a, const Type &b) {
  if (a.weak == b.weak)
    return commonType(a.element, b.element);
  ScalarType weak = a.weak ? a.element : b.element;
  ScalarType strong = a.weak ? b.element : a.element;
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
  if (!literal.weak || !literal.constant || other.weak)
    return std::nullopt;
  ScalarType type = numpyCommonType(literal, other);
  if (type.isInteger() &&
      toWide(literal.constant->cast(type)) != toWide(*literal.constant))
    return std::nullopt;
  return type;
}
