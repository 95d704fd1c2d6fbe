#ifndef KJIT_TYPES_CONSTANTARRAY_H
#define KJIT_TYPES_CONSTANTARRAY_H

#include "kjit/Types/Signature.h"

#include <vector>

namespace kjit {

/// An array that a kernel captures. One of the host is copied into the code;
/// of one on a device, only the address is.
struct ConstantArray {
  /// Larger data makes compiling slow, and belongs in an argument.
  static constexpr size_t maxBytes = size_t(1) << 20;

  ScalarType element;
  std::vector<int64_t> shape;
  /// In C order.
  std::string bytes;
  /// Stands in for `element`.
  CompoundRef record;
  /// It is one record, and not an array of rank 0.
  bool isRecord = false;

  /// For an array on a device, which has no `bytes`: what keeps it alive.
  std::shared_ptr<const void> owner;
  uint64_t address = 0;
  std::vector<int64_t> strides;
  Layout layout = Layout::C;
  bool readOnly = true;
  /// It had the other byte order, though `bytes` has this machine's.
  bool wasSwapped = false;
};

} // namespace kjit

#endif // KJIT_TYPES_CONSTANTARRAY_H
