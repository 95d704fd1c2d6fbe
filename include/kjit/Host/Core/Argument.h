#ifndef KJIT_HOST_CORE_ARGUMENT_H
#define KJIT_HOST_CORE_ARGUMENT_H

#include "kjit/Types/Compound.h"
#include "kjit/Types/Scalar.h"

#include <span>
#include <variant>

namespace kjit {

/// An address in a device's memory.
using DevicePointer = uint64_t;

struct ByteRange {
  /// Holds any sum of extents times strides: the extents' product fits 63 bits.
  using Wide = __int128;

  Wide begin;
  Wide end;
};

/// An array in a device's memory. It owns nothing.
struct KJIT_EXPORT ArrayView {
  /// The address of the element whose indices are all 0.
  DevicePointer data = 0;
  ScalarType element;
  std::vector<int64_t> shape;
  /// In bytes, one for each axis.
  std::vector<int64_t> strides;
  /// Stands in for `element`, which is then uint8.
  CompoundRef record;
  /// It is one record, and not an array of rank 0.
  bool isRecord = false;

  /// A view without gaps, in `Layout::C` or `Layout::Fortran` order.
  static ArrayView contiguous(DevicePointer data, ScalarType element,
                              std::vector<int64_t> shape,
                              Layout order = Layout::C,
                              CompoundRef record = {});
  /// Sets the strides likewise, from the shape.
  void makeContiguous(Layout order = Layout::C);

  int64_t itemBytes() const { return record ? record->bytes : element.bytes; }
  bool isEmpty() const;
  /// Whether the view may stand for an array type of `layout`. As in NumPy,
  /// a stride that no index can exercise does not count.
  bool hasLayout(Layout layout) const;
  /// Whether each element starts at a multiple of its type's alignment.
  bool isAligned() const;
  bool hasType(const ParameterType &type) const;
  /// From the lowest byte of any element to past the highest. An empty axis
  /// counts as one element.
  ByteRange byteRange() const;
};

/// A pointer is a uint64, and a tuple is an argument for each of its leaves.
using Argument = std::variant<Scalar, ArrayView>;

/// The number at an address of the host.
KJIT_EXPORT Scalar loadScalar(ScalarType type, const void *address);
/// How many parameters of the generated code stand for one of `type`.
KJIT_EXPORT size_t countSlots(const ParameterType &type);

/// The most specific type that the argument has.
KJIT_EXPORT ParameterType typeOf(const Argument &argument);
KJIT_EXPORT Signature signatureOf(std::span<const Argument> arguments);

} // namespace kjit

#endif // KJIT_HOST_CORE_ARGUMENT_H
