// The result types of operations on numbers.

#ifndef KJIT_LIB_SEMA_PROMOTION_H
#define KJIT_LIB_SEMA_PROMOTION_H

#include "kjit/Sema/Type.h"
#include "kjit/Syntax/AST.h"

namespace kjit::sema {

/// NumPy's `promote_types`, which is also how Numba joins two variables.
ScalarType commonType(ScalarType a, ScalarType b);

/// Whether both convert to their `commonType`, as any two numbers do.
bool canShareType(ScalarType a, ScalarType b);

/// What numba-cuda computes `a + b` in.
ScalarType arithmeticType(ScalarType a, ScalarType b);

/// The 64-bit type that an integer or a bool is computed in; others stay.
inline ScalarType widened(ScalarType type) {
  return arithmeticType(type, type);
}

/// For what numba-cuda cannot compute in float16 or bfloat16.
inline ScalarType atLeastSingle(ScalarType type) {
  return type.isHalf() ? dtype::float32 : type;
}

/// NumPy 2's `result_type` of two scalars or arrays: a weak scalar decides the
/// kind at most.
ScalarType numpyCommonType(const Type &a, const Type &b);

/// The type that NumPy 2 computes `a <op> b` in, and gives.
ScalarType numpyOperatorType(ast::Operator op, const Type &a, const Type &b);

/// The type that `literal` takes beside `other` under NumPy's promotion, if it
/// is a Python constant that keeps its value there, to a float's rounding.
std::optional<ScalarType> adoptedType(const Type &literal, const Type &other);

/// NumPy's "same_kind" casting, which in-place operators ask for.
inline bool castsWithinKind(ScalarType from, ScalarType to) {
  return from.kind <= to.kind;
}

inline ScalarType complexOf(ScalarType part) {
  return atLeastSingle(part) == dtype::float32 ? dtype::complex64
                                               : dtype::complex128;
}

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_PROMOTION_H
