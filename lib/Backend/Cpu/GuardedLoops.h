#ifndef KJIT_LIB_BACKEND_CPU_GUARDEDLOOPS_H
#define KJIT_LIB_BACKEND_CPU_GUARDEDLOOPS_H

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace kjit::backend {

/// Before the vectoriser, cuts a loop that starts with a guard on its counter
/// to the rounds that pass it.
void trimGuardedLoops(llvm::PassBuilder &builder);

} // namespace kjit::backend

#endif // KJIT_LIB_BACKEND_CPU_GUARDEDLOOPS_H
