#ifndef KJIT_CUDA_PTXAS_H
#define KJIT_CUDA_PTXAS_H

#include "kjit/Target/Target.h"

#include <span>
#include <string>

namespace kjit::cuda {

/// Runs the `ptxas` at a path to ask for its CUDA release.
KJIT_EXPORT CudaVersion ptxasVersion(const std::string &ptxas);

/// The cubin for `ptx`. A refusal is an `Error` that holds the log of `ptxas`.
KJIT_EXPORT std::string assemble(const std::string &ptxas, std::string_view ptx,
                                 Arch arch);

struct FatbinImage {
  Arch arch;
  /// Either may be empty.
  std::string cubin;
  std::string ptx;
};

/// Packs the images with the `fatbinary` beside `ptxas`, or else the one that
/// is found. The driver loads the best that fits its GPU.
KJIT_EXPORT std::string makeFatbin(const std::optional<std::string> &ptxas,
                                   std::span<const FatbinImage> images);

} // namespace kjit::cuda

#endif // KJIT_CUDA_PTXAS_H
