// NVIDIA's two linkers. Each takes anything but CUDA C++, gives a cubin, and
// throws `LinkError` with its log.

#ifndef KJIT_CUDA_LINKERS_H
#define KJIT_CUDA_LINKERS_H

#include "kjit/ABI/LinkInput.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Target/Target.h"

namespace kjit::cuda {

struct LinkOptions {
  Arch machine;
  /// For functions that are compiled now; 0 sets no limit.
  unsigned maxRegisters = 0;
};

class LinkError : public Error {
public:
  /// `input` is the name of the one that was refused, if one was.
  LinkError(const std::string &linker, const std::string &input,
            const std::string &log);

  /// The symbols that the log calls undefined, and those defined twice.
  std::vector<std::string> undefined;
  std::vector<std::string> repeated;
};

/// Throws `Error` if it is not installed.
KJIT_EXPORT CudaVersion nvJitLinkVersion();
/// None if it is not installed, or is older than CUDA 12.3. What
/// `KJIT_NVJITLINK` names must load.
std::optional<CudaVersion> usableNvJitLink();

std::string linkWithNvJitLink(const LinkInputs &inputs, LinkOptions options);

/// For the GPU of the current context. It takes no LTO-IR.
std::string linkWithDriver(const LinkInputs &inputs, LinkOptions options);

} // namespace kjit::cuda

#endif // KJIT_CUDA_LINKERS_H
