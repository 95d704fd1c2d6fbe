// Arrays that outlive their kernel, as the device and the host both see them.

#ifndef KJIT_RUNTIME_KEPT_H
#define KJIT_RUNTIME_KEPT_H

#include "kjit/Runtime/Context.h"

namespace kjit::runtime {

/// What comes before the memory that `NRT_Allocate` gives.
struct BlockHeader {
  U64 units;
  /// `Context::epoch`, if `isCounted`.
  U32 epoch;
  U32 isCounted;
};

inline constexpr char noRoomMessage[] =
    "the device heap has no room for this array; KJIT_HEAP_BYTES or "
    "cuda.heap.resize sets its size";

enum class KeptStatus : I64 {
  Fine = 0,
  NoRoom = -1,
  NoOwner = -2,
  Stale = -3,
  WrongType = -4,
};

/// What a handle names: a block of the heap, in which the extents follow this.
struct KeptRecord {
  /// `tagOf` the handle, until it is released.
  U64 tag;
  void *owner;
  void *data;
  /// NumPy's type string, such as "<f4", padded with zeros.
  U64 dtype;
  U64 rank;
};

/// A handle is a serial number above the record's first unit. It is positive.
inline constexpr unsigned handleUnitBits = 34;
inline constexpr U64 handleSerials = (U64(1) << (63 - handleUnitBits)) - 1;

constexpr I64 handleOf(U64 serial, U64 unit) {
  return I64((serial % handleSerials + 1) << handleUnitBits | unit);
}

/// Scrambled, so that a stored handle does not look like its own record.
constexpr U64 tagOf(I64 handle) { return U64(handle) ^ 0xB7E151628AED2A6B; }

/// Where the record is if the handle is good; null if it cannot be.
inline KeptRecord *recordOf(const HeapLayout &heap, I64 handle) {
  U64 unit = U64(handle) % (U64(1) << handleUnitBits);
  if (handle >> handleUnitBits <= 0 || unit >= heap.numUnits)
    return nullptr;
  return reinterpret_cast<KeptRecord *>(heap.units + unit * heapUnitBytes +
                                        sizeof(BlockHeader));
}

static_assert(sizeof(BlockHeader) + sizeof(KeptRecord) <= heapUnitBytes);

} // namespace kjit::runtime

#endif // KJIT_RUNTIME_KEPT_H
