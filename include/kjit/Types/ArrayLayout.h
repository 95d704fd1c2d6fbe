// What is known of an array without looking at it, and what views keep of that.

#ifndef KJIT_TYPES_ARRAYLAYOUT_H
#define KJIT_TYPES_ARRAYLAYOUT_H

#include "kjit/Types/Signature.h"

namespace kjit {

/// Where an array's elements live. `Generic` is anywhere, the heap included.
enum class AddressSpace : uint8_t { Generic, Global, Shared, Local };

/// No extent is larger, so sums of two extents do not overflow.
inline constexpr int64_t maxExtent = (int64_t(1) << 62) - 1;

/// Whether `axis` is the one with the largest stride of a contiguous array.
constexpr bool isOutermost(Layout layout, unsigned rank, unsigned axis) {
  return (layout == Layout::C && axis == 0) ||
         (layout == Layout::Fortran && axis + 1 == rank);
}

constexpr Layout layoutAfterSlice(Layout layout, unsigned rank, unsigned axis,
                                  bool unitStep) {
  return unitStep && isOutermost(layout, rank, axis) ? layout : Layout::Strided;
}

constexpr Layout layoutAfterPick(Layout layout, unsigned rank, unsigned axis) {
  if (rank == 1)
    return Layout::C;
  if (!isOutermost(layout, rank, axis))
    return Layout::Strided;
  return rank == 2 ? Layout::C : layout;
}

constexpr Layout layoutAfterTranspose(Layout layout, unsigned rank) {
  if (rank < 2 || layout == Layout::Strided)
    return layout;
  return layout == Layout::C ? Layout::Fortran : Layout::C;
}

} // namespace kjit

#endif // KJIT_TYPES_ARRAYLAYOUT_H
