// From typed kernels to what a GPU's driver loads.

#ifndef KJIT_COMPILER_BUILD_H
#define KJIT_COMPILER_BUILD_H

#include "kjit/Compiler/Specialization.h"
#include "kjit/Target/Choice.h"

namespace kjit {

struct GpuBuild {
  /// Its code is a cubin if the route is a linker or `ptxas`, and else PTX.
  Binary binary;
  /// The kernels' own PTX.
  std::string ptx;
  TargetChoice choice;
};

struct BuildOptions {
  LaunchFacts facts;
  /// The path of `request.assembler`, if it is not the one that is found.
  std::optional<std::string> ptxas;
};

/// Chooses the target that suits the code, compiles for it, and takes the route
/// to `request.destination`. `request.link` is filled in here. For a launch the
/// GPU's context must be current, because the driver may be the linker.
KJIT_EXPORT GpuBuild buildForGpu(const Specialization &code,
                                 TargetRequest request,
                                 const BuildOptions &options = {});

/// Optimised LLVM IR for the target that PTX would get.
KJIT_EXPORT std::string emitLLVMForGpu(const Specialization &code,
                                       const TargetRequest &request,
                                       LaunchFacts facts = {});

} // namespace kjit

#endif // KJIT_COMPILER_BUILD_H
