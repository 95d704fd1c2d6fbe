#ifndef KJIT_LIB_BACKEND_GPU_LINEDIRECTIVES_H
#define KJIT_LIB_BACKEND_GPU_LINEDIRECTIVES_H

#include "llvm/IR/LegacyPassManager.h"

namespace kjit::backend {

/// Takes the passes of code generation for another manager. Where a module
/// wants only line directives, it has kjit write them: LLVM 22 leaves out
/// `inlined_at`, without which a tool cannot show who called a device function.
/// Nothing in the IR asks for it, so they are written as text among LLVM's own.
class LineDirectives : public llvm::legacy::PassManagerBase {
public:
  LineDirectives(llvm::legacy::PassManagerBase &passes, llvm::Module &module);

  void add(llvm::Pass *pass) override;

private:
  llvm::legacy::PassManagerBase &passes;
  bool isWanted;
};

} // namespace kjit::backend

#endif // KJIT_LIB_BACKEND_GPU_LINEDIRECTIVES_H
