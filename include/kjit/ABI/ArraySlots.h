#ifndef KJIT_ABI_ARRAYSLOTS_H
#define KJIT_ABI_ARRAYSLOTS_H

#include <cstddef>

namespace kjit {

/// Where each part of an array lies among its slots of a kernel's parameter
/// list, which is also that of a linked function. kjit gives 0 for the first
/// two.
struct ArraySlots {
  static constexpr size_t memInfo = 0;
  static constexpr size_t parent = 1;
  static constexpr size_t items = 2;
  static constexpr size_t itemBytes = 3;
  static constexpr size_t data = 4;

  /// The others are 64-bit integers.
  static bool isAddress(size_t slot) {
    return slot == memInfo || slot == parent || slot == data;
  }

  size_t extent(size_t axis) const { return data + 1 + axis; }
  size_t stride(size_t axis) const { return extent(rank) + axis; }
  size_t count() const { return stride(rank); }

  size_t rank;
};

} // namespace kjit

#endif // KJIT_ABI_ARRAYSLOTS_H
