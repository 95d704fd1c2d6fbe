#ifndef KJIT_LIB_SEMA_NAMES_EVALUATOR_H
#define KJIT_LIB_SEMA_NAMES_EVALUATOR_H

#include "kjit/Sema/Resolver.h"

namespace kjit::sema {

/// The value that Python would give `expr` at module level. Throws `Error` for
/// what only running the program could tell.
Type evaluateConstant(const ast::Expr &expr, Resolver &resolver);

/// Whether `expr` is arithmetic on literals alone, which CPython folds before
/// Numba sees it.
bool isLiteralArithmetic(const ast::Expr &expr);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_NAMES_EVALUATOR_H
