// Which releases, architectures and PTX versions go together.

#ifndef KJIT_TARGET_TABLES_H
#define KJIT_TARGET_TABLES_H

#include "kjit/Target/Target.h"

#include <vector>

namespace kjit {

inline constexpr CudaVersion oldestCuda{11, 8};
inline constexpr PtxVersion newestPtxOfLLVM{9, 0};
/// The oldest architecture that every supported toolkit assembles for.
inline constexpr Arch defaultArch{75};

/// The newest PTX that a driver or `ptxas` takes; none before `oldestCuda`. A
/// release that the table lacks counts as the one before it.
std::optional<PtxVersion> newestPtxOf(CudaVersion cuda);

/// The first release that takes `version`, which LLVM must be able to emit.
CudaVersion firstCudaFor(PtxVersion version);

/// The versions that kjit can emit, oldest first.
std::vector<PtxVersion> knownPtxVersions();

/// The architectures that kjit can emit, oldest first.
std::vector<Arch> knownArchs();

/// The oldest PTX that kjit emits for `arch`. Throws `Error` for an
/// architecture that is not known.
PtxVersion oldestPtxFor(Arch arch);

} // namespace kjit

#endif // KJIT_TARGET_TABLES_H
