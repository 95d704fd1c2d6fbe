// Whole-array operations, with NumPy 2's broadcasting and result types. Each
// gives a new array; the dialect's passes remove those that are not needed.

#ifndef KJIT_LIB_SEMA_VALUES_ARRAYEXPRESSIONS_H
#define KJIT_LIB_SEMA_VALUES_ARRAYEXPRESSIONS_H

#include "Values/Builder.h"
#include "kjit/Syntax/AST.h"

namespace kjit::sema {

/// Computes one element from a scalar for each operand, or for each index.
using ElementFunction = llvm::function_ref<Value(const Values &)>;

inline bool isNumeric(const Value &value) {
  return value.type.isScalar() || value.type.isArray();
}

inline Type heapArrayType(ScalarType element, unsigned rank) {
  return Type::ofArray(element, {rank, Layout::C, AddressSpace::Generic, true});
}

/// A scalar or an array, read as an array of a larger shape.
struct Broadcast {
  Broadcast(Builder &b, const Value &value);

  Value elementAt(Builder &b, const Values &fullShape,
                  const Values &indices) const;

  Value value;
  Values shape;
};

/// A new array whose elements `elementAt` computes from their indices.
Value generateArray(Builder &b, const Values &shape, ElementFunction elementAt);
/// The same, but without an axis it gives a scalar.
Value generateElements(Builder &b, const Values &shape,
                       ElementFunction elementAt);

/// Broadcasts scalars and arrays together. Without an axis, gives a scalar.
Value mapElements(Builder &b, const Values &operands, ElementFunction function);

/// `destination[...] = source`, for a scalar, an array or a nest of tuples.
void assignElements(Builder &b, const Value &destination, const Value &source);
/// Does not write where `mask` is false: other threads may own those elements.
void assignWhere(Builder &b, const Value &destination, const Value &source,
                 const Value &mask);

/// Two scalars under an operator, as elements of arrays of `type`.
Value computeIn(Builder &b, ScalarType type, ast::Operator op, const Value &lhs,
                const Value &rhs);
/// Whether a scalar of any type is a NaN, or has a part that is.
Value isMissing(Builder &b, const Value &number);
/// Of a float or a complex number.
Value squaredMagnitude(Builder &b, const Value &number);

/// Casts the scalars among `operands` to `type`. As in NumPy, a Python integer
/// that does not fit raises.
Values castScalars(Builder &b, Values operands, ScalarType type);

Value arrayBinary(Builder &b, ast::Operator op, const Value &lhs,
                  const Value &rhs);
/// `array <op>= rhs`.
void arrayInPlace(Builder &b, ast::Operator op, const Value &array,
                  const Value &rhs);
Value arrayCompare(Builder &b, Comparison comparison, const Value &lhs,
                   const Value &rhs);
/// `value in array`.
Value containsElement(Builder &b, const Value &array, const Value &value);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_ARRAYEXPRESSIONS_H
