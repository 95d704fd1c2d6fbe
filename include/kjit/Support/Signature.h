#ifndef KJIT_SUPPORT_SIGNATURE_H
#define KJIT_SUPPORT_SIGNATURE_H

#include "kjit/Support/ScalarType.h"

#include <string>
#include <vector>

namespace kjit {

/// What an array's type says about its strides.
enum class Layout : uint8_t { C, Fortran, Strided };

/// The type of one parameter of a kernel.
struct ParameterType {
  ScalarType element;
  /// Empty for a scalar.
  std::optional<unsigned> rank;
  /// A contiguous array of rank 0 or 1 is `C`, never `Fortran`.
  Layout layout = Layout::C;

  bool isArray() const { return rank.has_value(); }
  bool operator==(const ParameterType &) const = default;
};

/// The type of any value in a kernel, as far as code outside can tell.
struct ValueType {
  enum class Kind : uint8_t { None, Data, Tuple, String, DType, Other };

  Kind kind = Kind::None;
  /// Of a scalar or an array, or what a dtype stands for.
  ParameterType data;
  /// A string's value, or words for another type.
  std::string text;
  std::vector<ValueType> items;

  bool operator==(const ValueType &) const = default;
};

using Signature = std::vector<ParameterType>;

/// Numba's spelling: `float32[:, ::1]`.
KJIT_EXPORT std::ostream &operator<<(std::ostream &out,
                                     const ParameterType &type);

/// Numba's spelling: `void(float32, float32[::1])`.
KJIT_EXPORT std::string toString(const Signature &signature);

} // namespace kjit

#endif // KJIT_SUPPORT_SIGNATURE_H
