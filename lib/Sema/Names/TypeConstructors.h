// The calls that make a type, in a file or in a signature's text:
// `UniTuple(float32, 3)`, `np.dtype([("x", "f4")])`, `namedtuple("P", "x y")`.

#ifndef KJIT_LIB_SEMA_NAMES_TYPECONSTRUCTORS_H
#define KJIT_LIB_SEMA_NAMES_TYPECONSTRUCTORS_H

#include "kjit/Sema/Resolver.h"

namespace kjit::sema {

/// Whether it is a list, or has one among its items at any depth.
bool holdsList(const Type &type);

/// Nothing unless `callee` is such a constructor. Throws for a wrong argument.
std::optional<Type> constructType(const Type &callee, const ast::Call &call,
                                  Resolver &resolver);

/// The constructor that a signature's text calls `name`.
std::optional<Type> typeConstructorNamed(std::string_view name);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_NAMES_TYPECONSTRUCTORS_H
