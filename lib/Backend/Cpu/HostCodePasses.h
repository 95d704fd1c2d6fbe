#ifndef KJIT_LIB_BACKEND_CPU_HOSTCODEPASSES_H
#define KJIT_LIB_BACKEND_CPU_HOSTCODEPASSES_H

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Pass.h"
#include "llvm/PassInfo.h"

namespace kjit::backend {

/// Takes the host's passes of code generation for another manager, but for the
/// one that shortens AVX-512 instructions. In LLVM 22 that drops the write of a
/// mask register which a later instruction both reads and writes.
class HostCodePasses : public llvm::legacy::PassManagerBase {
public:
  explicit HostCodePasses(llvm::legacy::PassManagerBase &passes)
      : passes(passes) {}

  void add(llvm::Pass *pass) override {
    std::unique_ptr<llvm::Pass> offered(pass);
    const llvm::PassInfo *info = llvm::Pass::lookupPassInfo(pass->getPassID());
    if (!info || info->getPassArgument() != "x86-compress-evex")
      passes.add(offered.release());
  }

private:
  llvm::legacy::PassManagerBase &passes;
};

} // namespace kjit::backend

#endif // KJIT_LIB_BACKEND_CPU_HOSTCODEPASSES_H
