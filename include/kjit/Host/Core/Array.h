// Contiguous arrays that own their memory.

#ifndef KJIT_HOST_CORE_ARRAY_H
#define KJIT_HOST_CORE_ARRAY_H

#include "kjit/Host/Core/Device.h"

#include <cstdlib>

namespace kjit {

/// An array in the process's memory, in the processor's byte order.
class KJIT_EXPORT HostArray {
public:
  /// NumPy's limit.
  static constexpr size_t maxRank = 64;

  /// All zeros. `order` is `Layout::C` or `Layout::Fortran`. Throws `Error`
  /// for an impossible shape, or if the array does not fit in memory.
  HostArray(ScalarType element, std::vector<int64_t> shape,
            Layout order = Layout::C, CompoundRef record = {});

  /// The size of such an array; none if it has too many axes, an extent out of
  /// range, or a size or a stride that would not fit 63 bits.
  static std::optional<size_t> bytesFor(ScalarType element,
                                        std::span<const int64_t> shape,
                                        const CompoundRef &record = {});

  ScalarType element() const { return elementType; }
  /// Stands in for `element`.
  const CompoundRef &record() const { return recordType; }
  const std::vector<int64_t> &shape() const { return extents; }
  Layout order() const { return axisOrder; }
  std::span<std::byte> bytes() { return {memory.get(), size}; }
  std::span<const std::byte> bytes() const { return {memory.get(), size}; }

private:
  struct Free {
    void operator()(void *memory) const { std::free(memory); }
  };

  ScalarType elementType;
  std::vector<int64_t> extents;
  Layout axisOrder;
  CompoundRef recordType;
  size_t size = 0;
  std::unique_ptr<std::byte, Free> memory;
};

/// An array in a device's memory. Copies of it share that memory.
class KJIT_EXPORT DeviceArray {
public:
  /// A copy of `array`, in the same order.
  DeviceArray(std::shared_ptr<Device> device, const HostArray &array);

  const ArrayView &view() const { return whole; }

  /// Waits as `Device::synchronize` does, and copies the array back.
  HostArray toHost() const;

private:
  std::shared_ptr<Device> device;
  Buffer buffer;
  Layout order;
  ArrayView whole;
};

} // namespace kjit

#endif // KJIT_HOST_CORE_ARRAY_H
