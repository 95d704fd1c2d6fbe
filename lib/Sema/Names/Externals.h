// `cuda.declare_device` and `link=`, as a file spells them.

#ifndef KJIT_LIB_SEMA_NAMES_EXTERNALS_H
#define KJIT_LIB_SEMA_NAMES_EXTERNALS_H

#include "kjit/Sema/Resolver.h"

namespace kjit::sema {

/// The value of a call of `declare_device`, `CUSource` or `PTXSource`; nothing
/// for a call of anything else.
std::optional<Type> evaluateExternal(const Type &callee, const ast::Call &call,
                                     Resolver &resolver);

/// What `link=` names. A path that only running the program could tell is left
/// out, for `--link` to give.
LinkInputs evaluateLinks(const ast::Expr &expr, Resolver &resolver);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_NAMES_EXTERNALS_H
