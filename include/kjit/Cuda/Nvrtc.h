#ifndef KJIT_CUDA_NVRTC_H
#define KJIT_CUDA_NVRTC_H

#include "kjit/Target/Target.h"

#include <span>
#include <string>

namespace kjit::cuda {

struct NvrtcOutput {
  /// Stamped with NVRTC's own PTX version, which an older driver refuses.
  std::string ptx;
  /// Loads under any driver of NVRTC's major release.
  std::string cubin;
};

KJIT_EXPORT CudaVersion nvrtcVersion();

/// Compiles CUDA C++ text, which messages call `name`. `options` are NVRTC's.
/// A refusal is an `Error` that holds NVRTC's log.
KJIT_EXPORT NvrtcOutput compileCuda(const std::string &source,
                                    const std::string &name, Arch arch,
                                    std::span<const std::string> options = {});

} // namespace kjit::cuda

#endif // KJIT_CUDA_NVRTC_H
