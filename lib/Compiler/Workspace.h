#ifndef KJIT_LIB_COMPILER_WORKSPACE_H
#define KJIT_LIB_COMPILER_WORKSPACE_H

#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Gates.h"

#include "mlir/IR/MLIRContext.h"

#include <memory>
#include <string>

namespace kjit {

namespace code {
struct Module;
} // namespace code

/// An MLIR context. Loading its dialects takes longer than our passes do on
/// most kernels, so the specialisations that follow each other share one.
struct Workspace {
  Workspace();

  /// A workspace for `code`, which no other thread is using, and which `lock`
  /// then holds.
  static std::shared_ptr<Workspace>
  acquire(const code::Module &code, std::unique_lock<ForkSafeMutex> &lock);

  /// Guards the context and all that is in it.
  ForkSafeMutex mutex;
  /// Why a pass has refused the program.
  std::optional<Diagnostic> refusal;
  /// The other errors that MLIR has reported.
  std::string problems;
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
};

} // namespace kjit

#endif // KJIT_LIB_COMPILER_WORKSPACE_H
