// Asks this machine what the choice of a target depends on.

#ifndef KJIT_CUDA_MACHINE_H
#define KJIT_CUDA_MACHINE_H

#include "kjit/Target/Choice.h"

namespace kjit::cuda {

/// The CUDA release of the installed driver, if there is one. Asking leaves
/// the driver uninitialised and starts no process.
KJIT_EXPORT std::optional<CudaVersion> driverVersion();

/// `KJIT_DRIVER_VERSION`, or else `driverVersion()`.
KJIT_EXPORT std::optional<CudaVersion> assumedDriverVersion();
/// `KJIT_ARCH`, if it is set.
KJIT_EXPORT std::optional<Arch> assumedArch();

/// For code that this process will launch on a GPU. The two variables may ask
/// for less than the GPU and its driver take.
KJIT_EXPORT TargetRequest requestForGpu(Arch gpu, CudaVersion driver);

/// What the user said. The machine is asked for the rest.
struct TargetOptions {
  std::optional<Arch> arch;
  std::optional<CudaVersion> driver;
  /// The path of the `ptxas` that will take the PTX.
  std::optional<std::string> ptxas;
  std::optional<PtxVersion> version;
};

struct FileTarget {
  TargetRequest request;
  /// The path of `request.assembler`.
  std::optional<std::string> ptxas;
};

/// For PTX that leaves the process. Its assembler is `options.ptxas`, or else
/// the one that `findPtxas` finds, if any. The driver is initialised, to ask
/// for the GPU, only if no architecture is named. Throws `Error` if no kernel
/// could be compiled for it.
KJIT_EXPORT FileTarget describeFileTarget(const TargetOptions &options);

inline TargetChoice chooseTargetForFile(const TargetOptions &options) {
  return chooseTarget(describeFileTarget(options).request);
}

} // namespace kjit::cuda

#endif // KJIT_CUDA_MACHINE_H
