#ifndef KJIT_SEMA_BUILTINPATHS_H
#define KJIT_SEMA_BUILTINPATHS_H

#include "kjit/Support/Export.h"

#include <string>
#include <vector>

namespace kjit {

/// Every function, property and method that a kernel can use without defining
/// it, in order: "array.shape", "builtins.len", "numba.cuda.grid".
KJIT_EXPORT std::vector<std::string> builtinPaths();

} // namespace kjit

#endif // KJIT_SEMA_BUILTINPATHS_H
