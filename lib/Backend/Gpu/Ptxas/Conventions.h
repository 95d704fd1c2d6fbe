#ifndef KJIT_LIB_BACKEND_GPU_PTXAS_CONVENTIONS_H
#define KJIT_LIB_BACKEND_GPU_PTXAS_CONVENTIONS_H

#include "llvm/IR/Module.h"

namespace kjit::backend {

/// Gives the standard calling convention to the functions for which ptxas would
/// make up a wrong one.
void pinConventions(llvm::Module &module);

} // namespace kjit::backend

#endif // KJIT_LIB_BACKEND_GPU_PTXAS_CONVENTIONS_H
