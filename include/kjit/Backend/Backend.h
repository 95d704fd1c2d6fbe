#ifndef KJIT_BACKEND_BACKEND_H
#define KJIT_BACKEND_BACKEND_H

#include "kjit/ABI/LaunchFacts.h"
#include "kjit/Support/Optimisations.h"
#include "kjit/Target/Target.h"

#include <functional>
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

struct BackendOptions {
  unsigned optLevel = 3;
  BackendOutput output = BackendOutput::Code;
  /// Those for which the module was lowered.
  LaunchFacts facts;
  OptimisationSet disabled;
  /// Whether to verify a GPU's optimised IR. The host's always is.
  bool verifies = false;
  /// Host code goes through a GPU's passes.
  bool takesGpuChoices = false;
};

/// Translates a module of the LLVM and NVVM dialects, links the runtime and
/// libdevice if it calls them, optimises it, and generates code. Any number of
/// threads may do so at once, each with its own MLIR context, which it needs
/// only until it calls `afterReading`.
std::string runBackend(mlir::ModuleOp module, const Target &target,
                       const BackendOptions &options,
                       const std::function<void()> &afterReading);

/// Whether <nrt.cuh> declares this function.
bool isRuntimeExport(std::string_view symbol);

/// PTX that defines those functions, on the heap of the kernel that it is
/// linked with.
std::string runtimeForLinking(const PtxTarget &target);

} // namespace kjit

#endif // KJIT_BACKEND_BACKEND_H
