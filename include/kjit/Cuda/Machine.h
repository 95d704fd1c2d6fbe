// Asks this machine what the choice of a target depends on.

#ifndef KJIT_CUDA_MACHINE_H
#define KJIT_CUDA_MACHINE_H

#include "kjit/Target/Choice.h"

namespace kjit::cuda {

/// The CUDA release of the installed driver, if there is one. Asking leaves
/// the driver uninitialised and starts no process.
KJIT_EXPORT std::optional<CudaVersion> driverVersion();

/// What the user said. The machine is asked for the rest.
struct TargetOptions {
  std::optional<Arch> arch;
  std::optional<CudaVersion> driver;
  /// The path of the `ptxas` that will take the PTX.
  std::optional<std::string> ptxas;
  std::optional<PtxVersion> version;
};

/// The target for PTX that leaves the process. Its assembler is
/// `options.ptxas`, or else the one that `findPtxas` finds, if any. The driver
/// is initialised, to ask for the GPU, only if no architecture is named.
KJIT_EXPORT TargetChoice chooseTargetForFile(const TargetOptions &options);

} // namespace kjit::cuda

#endif // KJIT_CUDA_MACHINE_H
