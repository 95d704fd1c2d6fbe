#ifndef KJIT_LIB_COMPILER_LINKING_H
#define KJIT_LIB_COMPILER_LINKING_H

#include "kjit/Compiler/Specialization.h"
#include "kjit/Sema/Code.h"

namespace kjit {

/// Gathers what the functions and the options ask to link.
Linking linkingOf(const code::Module &code, const CompileOptions &options);

} // namespace kjit

#endif // KJIT_LIB_COMPILER_LINKING_H
