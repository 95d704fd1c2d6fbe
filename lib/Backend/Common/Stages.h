#ifndef KJIT_LIB_BACKEND_COMMON_STAGES_H
#define KJIT_LIB_BACKEND_COMMON_STAGES_H

#include "kjit/Backend/Backend.h"

#include <memory>

namespace llvm {
class Function;
class LLVMContext;
class Module;
class TargetMachine;
} // namespace llvm

namespace kjit::backend {

/// A machine that is kept for the next compile when it is let go.
using Machine =
    std::unique_ptr<llvm::TargetMachine, void (*)(llvm::TargetMachine *)>;

Machine borrowMachine(const Target &target, unsigned optLevel);

std::unique_ptr<llvm::Module> translate(mlir::ModuleOp module,
                                        const llvm::TargetMachine &machine,
                                        llvm::LLVMContext &context);

ThreadMerging optimise(llvm::Module &module, llvm::TargetMachine &machine,
                       const BackendOptions &options);

/// Adds the functions of the runtime and of libdevice that `module` calls, as
/// internal ones, so that they inline and leave no symbol.
void linkLibraries(llvm::Module &module);

/// The GPU's runtime, with a symbol for each function of <nrt.cuh>.
std::unique_ptr<llvm::Module> exportRuntime(const llvm::TargetMachine &machine,
                                            llvm::LLVMContext &context);

/// Lets a GPU take subnormal float32 numbers for zero, which is faster. Comes
/// after linking.
void flushSubnormals(llvm::Module &module);

/// Comes after optimisation, which would undo it.
void avoidGpuMiscompiles(llvm::Module &module, bool isOptimised);

/// Likewise, for instructions that the code generator itself chooses.
std::string avoidGpuMiscompiles(std::string_view ptx);

/// Rewrites what InstCombine would get wrong. It comes before each run of that,
/// and leaves the blocks as they are.
void avoidWrongCombining(llvm::Function &function);

/// Rewrites what LLVM gets wrong for the host. It follows optimisation.
void avoidHostMiscompiles(llvm::Module &module);

/// Makes host code watch `runtime::attentionSymbol`. It follows optimisation,
/// so that loops are vectorised as if they did not.
void addAttentionPolls(llvm::Module &module);

} // namespace kjit::backend

#endif // KJIT_LIB_BACKEND_COMMON_STAGES_H
