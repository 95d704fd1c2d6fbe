// datetime64 and timedelta64, by NumPy's rules. Each is a count of its unit,
// and a result is NaT if an operand is.

#ifndef KJIT_LIB_SEMA_VALUES_TIMES_H
#define KJIT_LIB_SEMA_VALUES_TIMES_H

#include "Values/Builder.h"
#include "kjit/Syntax/AST.h"

namespace kjit::sema {

/// As an int64.
Value countOf(Builder &b, const Value &time);

/// `Builder::cast`, where either type is a time. A coarser unit rounds down.
Value convertTime(Builder &b, const Value &value, ScalarType to);

/// At least one operand is a time. Nothing if the operator does not take them.
std::optional<Value> timeBinary(Builder &b, ast::Operator op, const Value &lhs,
                                const Value &rhs);
Value timeCompare(Builder &b, Comparison comparison, const Value &lhs,
                  const Value &rhs);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_TIMES_H
