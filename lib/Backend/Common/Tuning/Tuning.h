// kjit's own transformations of LLVM IR, which are about instructions and
// registers. All say whether they changed the function.

#ifndef KJIT_LIB_BACKEND_COMMON_TUNING_TUNING_H
#define KJIT_LIB_BACKEND_COMMON_TUNING_TUNING_H

#include "kjit/ABI/LaunchFacts.h"

#include "llvm/IR/PassManager.h"

namespace kjit::backend {

/// Gives each access the alignment that its address is known to have.
bool inferAlignment(llvm::Function &function);

/// Needs the facts `smallArrays` and `disjointArrays`.
bool shareAddresses(llvm::Function &function);

/// Keeps small arrays in registers although their indices are not constant.
bool promoteSmallArrays(llvm::Function &function,
                        llvm::FunctionAnalysisManager &analyses);

} // namespace kjit::backend

#endif // KJIT_LIB_BACKEND_COMMON_TUNING_TUNING_H
