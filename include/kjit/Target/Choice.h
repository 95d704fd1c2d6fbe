#ifndef KJIT_TARGET_CHOICE_H
#define KJIT_TARGET_CHOICE_H

#include "kjit/Target/Target.h"

#include <string>
#include <vector>

namespace kjit {

/// All that is known of where the PTX will go.
struct TargetRequest {
  /// The architecture asked for. It wins over `gpu`.
  std::optional<Arch> arch;
  /// The compute capability of the GPU at hand.
  std::optional<Arch> gpu;
  std::optional<CudaVersion> driver;
  /// The release of the `ptxas` that will take the PTX, if one will.
  std::optional<CudaVersion> assembler;
  /// The PTX version asked for.
  std::optional<PtxVersion> version;
};

struct TargetChoice {
  PtxTarget target;
  /// Why this architecture, then why this version: one phrase each.
  std::vector<std::string> reasons;
};

/// Takes the newest PTX that the driver, the assembler and LLVM all accept or,
/// when neither of the first two is known, the oldest that the architecture
/// allows. Throws `Error` when nothing fits.
KJIT_EXPORT TargetChoice chooseTarget(const TargetRequest &request);

} // namespace kjit

#endif // KJIT_TARGET_CHOICE_H
