#ifndef KJIT_LIB_CONVERSION_GPU_GPULIMITS_H
#define KJIT_LIB_CONVERSION_GPU_GPULIMITS_H

#include "../Common/Emitter.h"
#include "kjit/Target/Requirement.h"

namespace kjit::lowering {

/// What one GPU target has, and what a module asks of it.
class GpuLimits {
public:
  GpuLimits(Emitter &e, const PtxTarget &target) : e(e), target(target) {}

  /// Whether it has at least this compute capability, times ten, and this PTX
  /// version. It chooses among lowerings.
  bool offers(unsigned capability, PtxVersion version = {}) const;
  /// For a feature that has no other lowering. If the target lacks it, the
  /// module never reaches LLVM, and the error names the current line.
  void require(StringRef feature, unsigned capability, PtxVersion version = {});
  /// For a kernel whose parameter list is final.
  void requireParameterSpace(LLVM::LLVMFuncOp kernel);
  void throwUnmetRequirements();

  /// Whether constant memory holds the table, which it does while it has room.
  bool placeInConstantMemory(StringRef bytes);

private:
  Emitter &e;
  PtxTarget target;
  std::vector<Requirement> unmet;
  llvm::DenseSet<StringRef> inConstantMemory;
  size_t constantBytesTaken = 0;
};

/// A linker keeps only the kernel itself within its limits, and must be told
/// what they leave to the functions that it calls.
unsigned registerLimitOf(LLVM::LLVMFuncOp kernel);

} // namespace kjit::lowering

#endif // KJIT_LIB_CONVERSION_GPU_GPULIMITS_H
