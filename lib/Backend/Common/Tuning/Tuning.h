// kjit's own transformations of LLVM IR. docs/optimisations.md has the
// condition of each. All say whether they changed the function.

#ifndef KJIT_LIB_BACKEND_COMMON_TUNING_TUNING_H
#define KJIT_LIB_BACKEND_COMMON_TUNING_TUNING_H

#include "kjit/ABI/LaunchFacts.h"

#include "llvm/IR/PassManager.h"

namespace llvm {
class Instruction;
} // namespace llvm

namespace kjit::backend {

/// Wants loops as they were lowered, with their tests at the top.
bool splitInterior(llvm::Function &function,
                   llvm::FunctionAnalysisManager &analyses);

/// Wants loops in simplified and LCSSA form.
bool unrollShortLoops(llvm::Function &function,
                      llvm::FunctionAnalysisManager &analyses);

/// Wants rotated loops, with what is invariant moved out.
bool batchLoads(llvm::Function &function,
                llvm::FunctionAnalysisManager &analyses);

/// Wants loops unrolled. Returns the kernel that replaces `kernel`, or null.
llvm::Function *mergeThreads(llvm::Function &kernel, const LaunchFacts &facts,
                             ThreadMerging &merging);

/// Gives each access the alignment that its address is known to have.
bool inferAlignment(llvm::Function &function);

/// Needs the facts `smallArrays` and `disjointArrays`.
bool shareAddresses(llvm::Function &function);

/// Keeps small arrays in registers although their indices are not constant.
bool promoteSmallArrays(llvm::Function &function,
                        llvm::FunctionAnalysisManager &analyses);

/// Whether it is inline PTX whose result depends on its operands alone.
bool isPurePtx(const llvm::Instruction &op);

} // namespace kjit::backend

#endif // KJIT_LIB_BACKEND_COMMON_TUNING_TUNING_H
