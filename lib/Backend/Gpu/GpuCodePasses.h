#ifndef KJIT_LIB_BACKEND_GPU_GPUCODEPASSES_H
#define KJIT_LIB_BACKEND_GPU_GPUCODEPASSES_H

#include "LineDirectives.h"

#include "llvm/ADT/StringSet.h"

namespace kjit::backend {

/// Takes NVPTX's passes of code generation for another manager. It leaves out
/// those that give a kernel nothing, and bounds those that take quadratic time.
class GpuCodePasses : public llvm::legacy::PassManagerBase {
public:
  GpuCodePasses(llvm::legacy::PassManagerBase &passes, llvm::Module &module);

  void add(llvm::Pass *pass) override;

  /// All the passes that it knows by name.
  static std::vector<llvm::StringRef> namedPasses();

private:
  LineDirectives passes;
  llvm::StringSet<> leftOut;
  bool mayHaveLongBlocks = false;
  bool hasManyBlocks = false;
  bool hasSeenValueNumbering = false;
  bool hasBusyFunctions;
};

} // namespace kjit::backend

#endif // KJIT_LIB_BACKEND_GPU_GPUCODEPASSES_H
