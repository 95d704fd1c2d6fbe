#ifndef KJIT_LIB_SEMA_NAMES_CONSTANTS_H
#define KJIT_LIB_SEMA_NAMES_CONSTANTS_H

#include "kjit/Sema/Resolver.h"

namespace kjit::sema {

/// The value that Python would give `expr` at module level. Throws `Error` for
/// what only running the program could tell.
Type evaluateConstant(const ast::Expr &expr, Resolver &resolver);

/// Calls a type, or one of the functions of Python, math and NumPy that are
/// pure. Nothing if it is another, or Python would raise.
std::optional<Type> callConstant(const Type &callee,
                                 const std::vector<Type> &arguments);

/// Whether `expr` is arithmetic on literals alone, which CPython folds before
/// Numba sees it.
bool isLiteralArithmetic(const ast::Expr &expr);

/// `tuple[slice]`, as the indices that it takes. Nothing unless the slice's
/// bounds are constants or `None`, and its step is not zero.
std::optional<std::vector<size_t>> sliceIndices(const Type &slice, size_t size);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_NAMES_CONSTANTS_H
