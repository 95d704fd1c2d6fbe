// Python's operators, typed as numba-cuda types them.

#ifndef KJIT_LIB_SEMA_VALUES_OPERATORS_H
#define KJIT_LIB_SEMA_VALUES_OPERATORS_H

#include "Values/Builder.h"
#include "kjit/Syntax/AST.h"

namespace kjit::sema {

/// These take values of any kind.
Value applyBinary(Builder &b, ast::Operator op, const Value &lhs,
                  const Value &rhs);
Value applyUnary(Builder &b, ast::UnaryOperator op, const Value &operand);
Value applyComparison(Builder &b, ast::CmpOperator op, const Value &lhs,
                      const Value &rhs);
/// `bool(value)`.
Value truthOf(Builder &b, const Value &value);

/// These take scalars.
Value scalarBinary(Builder &b, ast::Operator op, const Value &lhs,
                   const Value &rhs);
Value scalarUnary(Builder &b, ast::UnaryOperator op, const Value &operand);
/// Exact for any two integers.
Value scalarCompare(Builder &b, Comparison comparison, const Value &lhs,
                    const Value &rhs);
Value scalarAbs(Builder &b, const Value &value);
Value isNaN(Builder &b, const Value &value);

/// The smaller (`Lt`) or the larger (`Gt`) of two real numbers of one type. As
/// in Python, `best` stays unless `other` beats it; with `nanWins`, a NaN
/// always does, as in NumPy.
Value pickExtreme(Builder &b, Comparison beats, const Value &best,
                  const Value &other, bool nanWins);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_OPERATORS_H
