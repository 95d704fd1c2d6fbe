#include "kjit/Host/Core/Argument.h"

#include <algorithm>

using namespace kjit;

/// The axis that is `position` places from the one that varies fastest.
static size_t axisAt(size_t position, size_t rank, Layout order) {
  return order == Layout::Fortran ? position : rank - 1 - position;
}

ArrayView ArrayView::contiguous(DevicePointer data, ScalarType element,
                                std::vector<int64_t> shape, Layout order,
                                CompoundRef record) {
  ArrayView view{data, element, std::move(shape), {}, std::move(record)};
  view.makeContiguous(order);
  return view;
}

void ArrayView::makeContiguous(Layout order) {
  strides.resize(shape.size());
  uint64_t stride = itemBytes();
  for (size_t i = 0; i < shape.size(); ++i) {
    size_t axis = axisAt(i, shape.size(), order);
    strides[axis] = int64_t(stride);
    stride *= std::max<int64_t>(shape[axis], 1);
  }
}

bool ArrayView::isEmpty() const {
  return std::find(shape.begin(), shape.end(), 0) != shape.end();
}

bool ArrayView::hasLayout(Layout layout) const {
  if (layout == Layout::Strided || isEmpty())
    return true;
  if (strides.size() != shape.size())
    return false;
  uint64_t expected = itemBytes();
  for (size_t i = 0; i < shape.size(); ++i) {
    size_t axis = axisAt(i, shape.size(), layout);
    if (shape[axis] != 1 && uint64_t(strides[axis]) != expected)
      return false;
    expected *= shape[axis];
  }
  return true;
}

bool ArrayView::isAligned() const {
  uint64_t bits = data;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] > 1)
      bits |= strides[axis];
  return isEmpty() || bits % itemAlignment(element, record) == 0;
}

bool ArrayView::hasType(const ParameterType &type) const {
  return type.element == element && type.compound == record &&
         (isRecord ? !type.rank : type.rank == shape.size()) &&
         hasLayout(type.layout);
}

ByteRange ArrayView::byteRange() const {
  using Wide = ByteRange::Wide;
  ByteRange range{data, Wide(data) + itemBytes()};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    Wide reach = Wide(std::max<int64_t>(shape[axis] - 1, 0)) * strides[axis];
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

ParameterType kjit::typeOf(const Argument &argument) {
  const auto *array = std::get_if<ArrayView>(&argument);
  if (!array)
    return {std::get<Scalar>(argument).type()};
  if (array->isRecord)
    return ParameterType::of(array->record);
  Layout layout = array->hasLayout(Layout::C)         ? Layout::C
                  : array->hasLayout(Layout::Fortran) ? Layout::Fortran
                                                      : Layout::Strided;
  return {array->element, unsigned(array->shape.size()), layout, array->record};
}

Signature kjit::signatureOf(std::span<const Argument> arguments) {
  Signature signature;
  signature.reserve(arguments.size());
  for (const Argument &argument : arguments)
    signature.push_back(typeOf(argument));
  return signature;
}
