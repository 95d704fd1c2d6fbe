#ifndef KJIT_SUPPORT_CONSTANTARRAY_H
#define KJIT_SUPPORT_CONSTANTARRAY_H

#include "kjit/Support/ScalarType.h"

#include <vector>

namespace kjit {

/// An array that is copied into the code.
struct ConstantArray {
  /// Larger data makes compiling slow, and belongs in an argument.
  static constexpr size_t maxBytes = size_t(1) << 20;

  ScalarType element;
  std::vector<int64_t> shape;
  /// In C order.
  std::string bytes;
};

} // namespace kjit

#endif // KJIT_SUPPORT_CONSTANTARRAY_H
