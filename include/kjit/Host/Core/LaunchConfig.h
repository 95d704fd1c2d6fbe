// What a launch consists of, and the checks that both devices make of it.

#ifndef KJIT_HOST_CORE_LAUNCHCONFIG_H
#define KJIT_HOST_CORE_LAUNCHCONFIG_H

#include "kjit/ABI/KernelInfo.h"
#include "kjit/Host/Core/Argument.h"

namespace kjit {

/// Wider than a launch allows, so that a wrong value is reported as given.
struct Dim3 {
  int64_t x = 1;
  int64_t y = 1;
  int64_t z = 1;

  std::array<int64_t, 3> axes() const { return {x, y, z}; }
  int64_t volume() const { return x * y * z; }
  /// Whether each size is from 1 to that of `most`.
  bool isWithin(const Dim3 &most) const {
    return x >= 1 && x <= most.x && y >= 1 && y <= most.y && z >= 1 &&
           z <= most.z;
  }
  bool operator==(const Dim3 &) const = default;
};

/// Prints "(4, 1, 1)".
KJIT_EXPORT std::ostream &operator<<(std::ostream &out, const Dim3 &dim);

/// A queue of work: the driver's `CUstream`, where 0 is the default stream.
using StreamHandle = uintptr_t;

struct LaunchConfig {
  Dim3 grid;
  Dim3 block;
  /// Dynamic shared memory for each block.
  int64_t sharedBytes = 0;
  StreamHandle stream = 0;
};

/// What one loaded kernel can be launched with.
struct LaunchLimits {
  static constexpr Dim3 grid{(int64_t(1) << 31) - 1, 65535, 65535};
  static constexpr Dim3 block{1024, 1024, 64};
  static constexpr int64_t threadsOnAnyDevice = 1024;

  /// Whether some kernel could have such a block.
  static bool allowsBlock(const Dim3 &size) {
    return size.isWithin(block) && size.volume() <= threadsOnAnyDevice;
  }

  /// In a block. A GPU allows fewer when a kernel needs many registers.
  int64_t threads = threadsOnAnyDevice;
  /// In a block, static and dynamic together. The default is the most that any
  /// GPU offers.
  int64_t sharedBytes = int64_t(227) * 1024;
  int64_t staticSharedBytes = 0;
};

/// Throws an `Error` at `kernel` that gives the limit and the value.
KJIT_EXPORT void checkLaunch(const LaunchConfig &config,
                             const LaunchLimits &limits,
                             const Location &kernel);

/// For a `config` that has passed `checkLaunch`.
KJIT_EXPORT void checkCooperativeLaunch(const LaunchConfig &config,
                                        int64_t residentBlocks,
                                        const Location &kernel);

} // namespace kjit

#endif // KJIT_HOST_CORE_LAUNCHCONFIG_H
