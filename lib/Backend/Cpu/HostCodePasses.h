#ifndef KJIT_LIB_BACKEND_CPU_HOSTCODEPASSES_H
#define KJIT_LIB_BACKEND_CPU_HOSTCODEPASSES_H

#include "../Common/CodePasses.h"

namespace kjit::backend {

/// Takes the host's passes of code generation for another manager, but for the
/// one that shortens AVX-512 instructions. In LLVM 22 that drops the write of a
/// mask register which a later instruction both reads and writes.
class HostCodePasses : public llvm::legacy::PassManagerBase {
public:
  static constexpr llvm::StringLiteral leftOut = "x86-compress-evex";

  explicit HostCodePasses(llvm::legacy::PassManagerBase &passes)
      : passes(passes) {}

  void add(llvm::Pass *pass) override {
    std::unique_ptr<llvm::Pass> offered(pass);
    if (nameOf(*pass) != leftOut)
      passes.add(offered.release());
  }

private:
  llvm::legacy::PassManagerBase &passes;
};

} // namespace kjit::backend

#endif // KJIT_LIB_BACKEND_CPU_HOSTCODEPASSES_H
