#include "kjit/Host/Core/Array.h"

#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"
#include "kjit/Types/ArrayLayout.h"

using namespace kjit;

std::optional<size_t> HostArray::bytesFor(ScalarType element,
                                          std::span<const int64_t> shape,
                                          const CompoundRef &record) {
  if (shape.size() > maxRank)
    return std::nullopt;
  int64_t bytes = itemBytes(element, record);
  bool isEmpty = false;
  for (int64_t extent : shape) {
    isEmpty |= extent == 0;
    if (extent < 0 || extent > maxExtent ||
        __builtin_mul_overflow(bytes, std::max<int64_t>(extent, 1), &bytes))
      return std::nullopt;
  }
  return isEmpty ? 0 : bytes;
}

HostArray::HostArray(ScalarType element, std::vector<int64_t> shape,
                     Layout order, CompoundRef record)
    : elementType(element), extents(std::move(shape)), axisOrder(order),
      recordType(std::move(record)) {
  std::optional<size_t> needed = bytesFor(element, extents, recordType);
  if (!needed)
    throw Error("impossible-shape"_diag,
                concat("no array of ", element, " can have the shape (",
                       join(extents), "): it may have ", maxRank,
                       " axes, extents from 0 to ", maxExtent,
                       " and less than 2**63 bytes"));
  size = *needed;
  // Unlike a vector, this touches no page before it is used.
  memory.reset(
      static_cast<std::byte *>(std::calloc(std::max<size_t>(size, 1), 1)));
  if (!memory)
    throw Error("out-of-memory"_diag,
                concat("there is no room in memory for the ", size,
                       " bytes of a ", element, " array of shape (",
                       join(extents), ")"));
}

DeviceArray::DeviceArray(std::shared_ptr<Device> owner, const HostArray &array)
    : device(std::move(owner)),
      buffer(device->memory().allocate(array.bytes().size())),
      order(array.order()),
      whole(ArrayView::contiguous(buffer.data(), array.element(), array.shape(),
                                  order, array.record())) {
  device->memory().copyToDevice(buffer.data(), array.bytes());
}

HostArray DeviceArray::toHost() const {
  HostArray array(whole.element, whole.shape, order, whole.record);
  device->memory().copyToHost(array.bytes(), buffer.data());
  return array;
}
