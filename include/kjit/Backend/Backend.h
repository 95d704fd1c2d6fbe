#ifndef KJIT_BACKEND_BACKEND_H
#define KJIT_BACKEND_BACKEND_H

#include "kjit/Target/Target.h"

#include <string>

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace kjit {

enum class BackendOutput : uint8_t {
  OptimisedLLVM,
  /// PTX, or an object file for the host.
  Code,
};

/// Translates a module of the LLVM and NVVM dialects, links the runtime and
/// libdevice if it calls them, optimises it, and generates code. Any number of
/// threads may do so at once, each with its own MLIR context.
std::string runBackend(mlir::ModuleOp module, const Target &target,
                       unsigned optLevel, BackendOutput output);

/// Whether <nrt.cuh> declares this function.
bool isRuntimeExport(std::string_view symbol);

/// PTX that defines those functions, on the heap of the kernel that it is
/// linked with.
std::string runtimeForLinking(const PtxTarget &target);

} // namespace kjit

#endif // KJIT_BACKEND_BACKEND_H
