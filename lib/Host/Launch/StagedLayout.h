// How arrays of the host are laid out when a launch copies them to a device.

#ifndef KJIT_LIB_HOST_LAUNCH_STAGEDLAYOUT_H
#define KJIT_LIB_HOST_LAUNCH_STAGEDLAYOUT_H

#include "kjit/ABI/KernelInfo.h"
#include "kjit/Host/Core/Argument.h"

namespace kjit {

struct StagedArray {
  /// Among the launch's arguments.
  size_t index;
  const KernelInfo::Parameter *parameter;
  ArrayView host;
  /// Its `data` counts from the start of its region.
  ArrayView staged;
};

/// Arrays that go to the device in one copy, and overlap there as they do on
/// the host.
struct StagedRegion {
  std::vector<StagedArray> arrays;
  /// Where its first byte is on the host, unless it `isRearranged`.
  uint64_t source = 0;
  size_t bytes = 0;
  /// The arrays are aligned if it starts this far past an aligned address.
  size_t skew = 0;
  /// Some array has other strides than on the host.
  bool isRearranged = false;
};

/// Joins the arrays whose spans overlap, and keeps their strides. None may be
/// empty.
std::vector<StagedRegion> findRegions(std::vector<StagedArray> arrays);

/// Aligns the arrays of a region, and drops the gaps that the kernel cannot
/// notice. Arrays that cannot be aligned without parting them stay misaligned.
std::vector<StagedRegion> arrange(StagedRegion region);

} // namespace kjit

#endif // KJIT_LIB_HOST_LAUNCH_STAGEDLAYOUT_H
