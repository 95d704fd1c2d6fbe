// What can be told of code to link without a linker.

#ifndef KJIT_CUDA_LINKABLE_H
#define KJIT_CUDA_LINKABLE_H

#include "kjit/ABI/LinkInput.h"
#include "kjit/Target/Target.h"

#include <set>

namespace kjit::cuda {

struct LinkableFacts {
  /// The architecture of PTX or a cubin.
  std::optional<Arch> arch;
  /// Of PTX.
  std::optional<PtxVersion> version;
  /// The functions that PTX or a cubin defines, and that no other may.
  std::set<std::string> functions;
};

/// Throws `Error` if the bytes are not of the input's kind, or are cut short:
/// NVIDIA's linkers trust them.
LinkableFacts inspect(const LinkInput &input);

/// The name of each function of a linked cubin, and the bytes of stack that it
/// takes for itself.
std::vector<std::pair<std::string, size_t>> frameSizes(std::string_view cubin);

/// The one architecture that it is for, by its contents or else its name.
std::optional<Arch> archOf(const LinkInput &input);

/// Drops repeats and, of inputs that are the same code for several
/// architectures, all but the best for `machine`. Throws `Error` if none fits.
LinkInputs selectFor(Arch machine, const LinkInputs &inputs);

} // namespace kjit::cuda

#endif // KJIT_CUDA_LINKABLE_H
