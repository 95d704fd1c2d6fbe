#ifndef KJIT_LIB_SEMA_NAMES_DECORATORS_H
#define KJIT_LIB_SEMA_NAMES_DECORATORS_H

#include "kjit/Sema/Resolver.h"

namespace kjit::sema {

/// Whether `decorator` is `cuda.jit`, or a call of it. It never throws.
bool isCudaJit(const ast::Expr &decorator, Resolver &resolver);

/// `function` under `decorator`. Throws `Error` for a decorator or an option
/// whose effect kjit does not know.
Function decorate(Function function, const ast::Expr &decorator,
                  Resolver &resolver);

/// Reads `cuda.jit(f, ...)` and `cuda.jit(...)(f)`. Nothing if `value` is
/// neither.
std::optional<Function> decoratedByCall(const ast::Expr &value,
                                        Resolver &resolver);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_NAMES_DECORATORS_H
