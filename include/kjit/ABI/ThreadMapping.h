#ifndef KJIT_ABI_THREADMAPPING_H
#define KJIT_ABI_THREADMAPPING_H

#include <array>
#include <cstdint>

namespace kjit {

/// Which of a launch's threads each real thread stands for. The passes that
/// choose edit it, and both devices' launches read it. By default a real thread
/// is the launch's thread at the same place.
struct ThreadMapping {
  /// A real thread stands for this many, which differ along `axis`. If they are
  /// several, the kernel takes `launchedBlocks` after its own parameters.
  uint8_t factor = 1;
  uint8_t axis = 0;
  /// They are neighbours; or else they have one place in neighbouring blocks.
  bool takesNeighbours = false;

  /// For the CPU device: `threadIdx.x` may run on through the blocks that
  /// follow along x, since the kernel reads only its place in the grid.
  bool joinsBlocks = false;
  /// For the CPU device: a real thread stands for those that follow it along x.
  /// The kernel takes their number after its own parameters, in 32 bits.
  bool takesRow = false;

  bool mergesThreads() const { return factor != 1; }

  /// A number of 32 bits.
  int64_t launchedBlocks(const std::array<int64_t, 3> &grid) const {
    return grid[axis];
  }
  std::array<int64_t, 3> realGrid(std::array<int64_t, 3> grid) const {
    if (mergesThreads())
      grid[axis] = (grid[axis] + factor - 1) / factor;
    return grid;
  }
};

} // namespace kjit

#endif // KJIT_ABI_THREADMAPPING_H
