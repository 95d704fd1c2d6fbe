#ifndef KJIT_LIB_BACKEND_GPU_GPUSTAGES_H
#define KJIT_LIB_BACKEND_GPU_GPUSTAGES_H

#include "../Common/Stages.h"

namespace kjit::backend {

void linkGpuLibraries(llvm::Module &module);

/// The GPU's runtime, with a symbol for each function of <nrt.cuh>.
std::unique_ptr<llvm::Module> exportRuntime(const llvm::TargetMachine &machine,
                                            llvm::LLVMContext &context);

/// Lets a GPU take subnormal float32 numbers for zero, which is faster. Comes
/// after linking.
void flushSubnormals(llvm::Module &module);

void optimiseForGpu(llvm::Module &module, llvm::TargetMachine &machine,
                    const BackendOptions &options);

/// Comes after optimisation, which would undo it.
void avoidGpuMiscompiles(llvm::Module &module, bool isOptimised);

/// Likewise, for instructions that the code generator itself chooses.
std::string avoidGpuMiscompiles(std::string_view ptx);

} // namespace kjit::backend

#endif // KJIT_LIB_BACKEND_GPU_GPUSTAGES_H
