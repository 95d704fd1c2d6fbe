// The modules that kjit knows without reading them: numba, numpy, math and
// Python's builtins. A member of any other module is just a path.

#ifndef KJIT_LIB_SEMA_CONSTANTS_LIBRARIES_H
#define KJIT_LIB_SEMA_CONSTANTS_LIBRARIES_H

#include "kjit/Sema/Resolver.h"

namespace kjit::sema {

/// Whether `import name` needs no file, whatever lies beside the source.
bool isKnownLibrary(std::string_view topLevelName);

Type libraryMember(const Type &library, std::string_view name);

/// These know the members that are not functions: types, constants, aliases.
bool hasKnownValue(const Type &library, std::string_view name);
std::vector<std::string> knownValuesOf(const Type &library);

/// What a `dtype=` argument means: `np.float32`, `float`, `"f4"`.
std::optional<ScalarType> asDType(const Type &value);

/// `np.finfo(type)` for a float, `np.iinfo(type)` for an integer.
Type limitsOf(ScalarType type);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_CONSTANTS_LIBRARIES_H
