#ifndef KJIT_LIB_BACKEND_COMMON_CODEPASSES_H
#define KJIT_LIB_BACKEND_COMMON_CODEPASSES_H

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Pass.h"
#include "llvm/PassInfo.h"

namespace kjit::backend {

/// As `llc` spells it; empty if it has none. Most passes of code generation
/// have no public class, so only this tells them apart.
inline llvm::StringRef nameOf(const llvm::Pass &pass) {
  const llvm::PassInfo *info = llvm::Pass::lookupPassInfo(pass.getPassID());
  return info ? info->getPassArgument() : "";
}

} // namespace kjit::backend

#endif // KJIT_LIB_BACKEND_COMMON_CODEPASSES_H
