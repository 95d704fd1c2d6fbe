// The modules that kjit knows without reading them: numba, numpy, math and
// Python's builtins. A member of any other module is just a path.

#ifndef KJIT_LIB_SEMA_NAMES_LIBRARIES_H
#define KJIT_LIB_SEMA_NAMES_LIBRARIES_H

#include "kjit/Sema/Resolver.h"
#include "kjit/Support/Spelling.h"

namespace kjit::sema {

/// Whether `import name` needs no file, whatever lies beside the source.
bool isKnownLibrary(std::string_view topLevelName);

Type libraryMember(const Type &library, std::string_view name);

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

/// What a `dtype=` argument means: `np.float32`, `float`, `"f4"`.
std::optional<ScalarType> asDType(const Type &value);

/// `np.finfo(type)` for a float, `np.iinfo(type)` for an integer.
Type limitsOf(ScalarType type);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_NAMES_LIBRARIES_H
