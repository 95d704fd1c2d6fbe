#ifndef KJIT_ABI_LAUNCHSKETCH_H
#define KJIT_ABI_LAUNCHSKETCH_H

#include "kjit/ABI/ThreadMapping.h"

#include <string>
#include <vector>

namespace kjit {

/// All of a launch but the contents of its arrays. No code depends on it: it
/// serves only to explain the launch.
struct LaunchSketch {
  struct Argument {
    std::string name;
    /// The bits of a number, or the address of an array.
    int64_t value = 0;
    std::vector<int64_t> shape;
    /// In bytes.
    std::vector<int64_t> strides;
  };

  /// Stands in where no GPU can be asked.
  static constexpr int64_t typicalResidentBlocks = 1024;

  RealLaunch realLaunch(const ThreadMapping &mapping) const {
    return mapping.realLaunch(
        grid, block, residentBlocks ? residentBlocks : typicalResidentBlocks);
  }

  /// The kernel's symbol.
  std::string entry;
  RealLaunch::Sizes grid{1, 1, 1};
  RealLaunch::Sizes block{1, 1, 1};
  std::vector<Argument> arguments;
  /// The real blocks that the GPU holds at once, or 0 if that is not known.
  int64_t residentBlocks = 0;
};

} // namespace kjit

#endif // KJIT_ABI_LAUNCHSKETCH_H
