#ifndef KJIT_LIB_BACKEND_COMMON_STAGES_H
#define KJIT_LIB_BACKEND_COMMON_STAGES_H

#include "Platform.h"

namespace llvm {
class Error;
class Function;
class LLVMContext;
class MemoryBufferRef;
class StringRef;
} // namespace llvm

namespace kjit::backend {

/// A machine that is kept for the next compile when it is let go.
using Machine =
    std::unique_ptr<llvm::TargetMachine, void (*)(llvm::TargetMachine *)>;

Machine borrowMachine(const Processor &processor, unsigned optLevel);

std::unique_ptr<llvm::Module> translate(mlir::ModuleOp module,
                                        const llvm::TargetMachine &machine,
                                        llvm::LLVMContext &context);

/// Whether it lacks a function whose name starts so.
bool calls(const llvm::Module &module, llvm::StringRef prefix);

/// Adds what `module` needs of a library, with internal linkage.
llvm::Error linkLibrary(llvm::Module &module, llvm::MemoryBufferRef bitcode);

/// The runtime as it is linked. Its functions are read when they are needed.
std::unique_ptr<llvm::Module> readRuntime(std::string_view bitcode,
                                          llvm::LLVMContext &context);

void linkRuntime(llvm::Module &module, std::string_view bitcode);

/// Rewrites what InstCombine would get wrong. It comes before each run of that,
/// and leaves the blocks as they are.
void avoidWrongCombining(llvm::Function &function);

} // namespace kjit::backend

#endif // KJIT_LIB_BACKEND_COMMON_STAGES_H
