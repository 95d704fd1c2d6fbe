#ifndef KJIT_TARGET_TARGET_H
#define KJIT_TARGET_TARGET_H

#include "kjit/Support/Export.h"

#include <compare>
#include <iosfwd>
#include <optional>
#include <string_view>
#include <variant>

namespace kjit {

/// A `major.minor` version. The tag keeps CUDA and PTX versions apart.
template <typename Tag>
struct Version {
  unsigned major = 0;
  unsigned minor = 0;

  auto operator<=>(const Version &) const = default;
};

using CudaVersion = Version<struct CudaTag>;
using PtxVersion = Version<struct PtxTag>;

/// A GPU architecture, such as sm_90 or sm_100f.
struct Arch {
  /// The compute capability times ten.
  unsigned number = 0;
  /// 'a', 'f', or 0 for a plain architecture.
  char suffix = 0;

  auto operator<=>(const Arch &) const = default;
};

/// Prints "sm_90a".
KJIT_EXPORT std::ostream &operator<<(std::ostream &out, Arch arch);

struct PtxTarget {
  Arch arch;
  PtxVersion version;
};

/// The processor that this process runs on.
struct HostTarget {};

using Target = std::variant<HostTarget, PtxTarget>;

} // namespace kjit

#endif // KJIT_TARGET_TARGET_H
