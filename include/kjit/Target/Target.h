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
/// Prints "12.4".
KJIT_EXPORT std::ostream &operator<<(std::ostream &out, CudaVersion version);
KJIT_EXPORT std::ostream &operator<<(std::ostream &out, PtxVersion version);

/// These read what `<<` prints, and throw `Error` for other text. They do not
/// ask whether such an architecture or version exists.
KJIT_EXPORT Arch parseArch(std::string_view text);
KJIT_EXPORT CudaVersion parseCudaVersion(std::string_view text);
KJIT_EXPORT PtxVersion parsePtxVersion(std::string_view text);

struct PtxTarget {
  Arch arch;
  PtxVersion version;

  bool operator==(const PtxTarget &) const = default;
};

/// Throws `Error` unless LLVM can generate code for `target`. LLVM itself
/// would end the process.
KJIT_EXPORT void checkTarget(const PtxTarget &target);

/// The processor that this process runs on.
struct HostTarget {};

using Target = std::variant<HostTarget, PtxTarget>;

} // namespace kjit

#endif // KJIT_TARGET_TARGET_H
