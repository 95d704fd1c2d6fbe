#ifndef KJIT_TYPES_SIGNATURE_H
#define KJIT_TYPES_SIGNATURE_H

#include "kjit/Types/ScalarType.h"

#include <memory>
#include <string>
#include <vector>

namespace kjit {

/// What an array's type says about its strides.
enum class Layout : uint8_t { C, Fortran, Strided };

struct Compound;

/// A shared `Compound`, or none. Two are equal if their contents are.
class KJIT_EXPORT CompoundRef {
public:
  CompoundRef() = default;
  CompoundRef(Compound compound);

  explicit operator bool() const { return bool(shared); }
  const Compound &operator*() const { return *shared; }
  const Compound *operator->() const { return shared.get(); }
  bool operator==(const CompoundRef &other) const {
    return shared == other.shared || hasSameContents(other);
  }

private:
  bool hasSameContents(const CompoundRef &other) const;

  std::shared_ptr<const Compound> shared;
};

/// The type of one parameter of a kernel.
struct ParameterType {
  ScalarType element;
  /// Empty for a scalar.
  std::optional<unsigned> rank;
  /// A contiguous array of rank 0 or 1 is `C`, never `Fortran`.
  Layout layout = Layout::C;
  /// Stands in for `element`, which is then uint8.
  CompoundRef compound;

  static ParameterType of(CompoundRef compound) {
    return {.element = dtype::uint8, .compound = std::move(compound)};
  }

  bool isArray() const { return rank.has_value(); }
  bool operator==(const ParameterType &) const = default;
};

/// The type of any value in a kernel, as far as code outside can tell.
struct ValueType {
  enum class Kind : uint8_t { None, Data, Tuple, String, DType, Other };

  Kind kind = Kind::None;
  /// Of what a launch could pass, or what a dtype stands for. A tuple has here
  /// only its class, if it is named.
  ParameterType data;
  /// A string's value, or words for another type.
  std::string text;
  std::vector<ValueType> items;

  bool operator==(const ValueType &) const = default;
};

using Signature = std::vector<ParameterType>;

/// Which leaves of a signature are Python's own numbers, and so take an array's
/// type as a literal does. It ends with the last that is.
using WeakLeaves = std::vector<bool>;

inline void markWeak(WeakLeaves &weak, size_t lastLeaf) {
  weak.resize(lastLeaf);
  weak.push_back(true);
}

/// Numba's spelling: `float32[:, ::1]`.
KJIT_EXPORT std::ostream &operator<<(std::ostream &out,
                                     const ParameterType &type);

/// Numba's spelling: `void(float32, float32[::1])`.
KJIT_EXPORT std::string toString(const Signature &signature);

} // namespace kjit

#endif // KJIT_TYPES_SIGNATURE_H
