// The members of libraries and modules, and Python's builtins, by name.

#ifndef KJIT_LIB_SEMA_NAMES_MEMBERS_H
#define KJIT_LIB_SEMA_NAMES_MEMBERS_H

#include "kjit/Sema/Resolver.h"
#include "kjit/Support/Spelling.h"

namespace kjit::sema {

/// What `from library import *` binds `name` to, if kjit knows of it.
std::optional<Type> knownMember(const Type &library, std::string_view name);

/// The `suggestion` for a path that its library lacks.
std::string suggestMember(const Type &missing);

/// A global, or else one of Python's builtins. Throws if it is neither.
/// `locals` gives further candidates for a correction.
Type resolveGlobal(Resolver &resolver, std::string_view name, SourceRange use,
                   llvm::function_ref<std::vector<std::string>()> locals = {});

/// An attribute of a library, a module, or another constant that has them.
std::optional<Type> resolveMember(const Type &object, std::string_view name,
                                  SourceRange use);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_NAMES_MEMBERS_H
