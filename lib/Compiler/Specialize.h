#ifndef KJIT_LIB_COMPILER_SPECIALIZE_H
#define KJIT_LIB_COMPILER_SPECIALIZE_H

#include "kjit/Compiler/Specialization.h"
#include "kjit/Sema/Inference.h"

namespace kjit {

/// Types the kernels and runs the passes that every variant shares. The result
/// refers to no source. Call it on a large stack.
Specialization specialize(std::span<const sema::KernelToInfer> kernels,
                          CompileOptions options);

} // namespace kjit

#endif // KJIT_LIB_COMPILER_SPECIALIZE_H
