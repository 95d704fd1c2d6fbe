#ifndef KJIT_LIB_BACKEND_CPU_CPUSTAGES_H
#define KJIT_LIB_BACKEND_CPU_CPUSTAGES_H

#include "../Common/Stages.h"

namespace kjit::backend {

void optimiseForCpu(llvm::Module &module, llvm::TargetMachine &machine,
                    const BackendOptions &options);

/// Rewrites what LLVM gets wrong for the host. It follows optimisation.
void avoidHostMiscompiles(llvm::Module &module);

/// Keeps code generation linear in the number of float constants. It follows
/// optimisation, which would fold them back.
void moveFloatsToGlobals(llvm::Module &module);

/// Makes host code watch `runtime::attentionSymbol`. It follows optimisation,
/// so that loops are vectorised as if they did not.
void addAttentionPolls(llvm::Module &module);

} // namespace kjit::backend

#endif // KJIT_LIB_BACKEND_CPU_CPUSTAGES_H
