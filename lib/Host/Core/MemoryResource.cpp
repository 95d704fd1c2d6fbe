#include "kjit/Host/Core/MemoryResource.h"

using namespace kjit;

StatisticsResource::Counts StatisticsResource::counts() const {
  std::scoped_lock lock(mutex);
  return total;
}

DevicePointer StatisticsResource::allocate(size_t bytes, StreamHandle stream) {
  DevicePointer address = upstream->allocate(bytes, stream);
  if (address) {
    std::scoped_lock lock(mutex);
    ++total.allocations;
    total.liveBytes += bytes;
    total.peakBytes = std::max(total.peakBytes, total.liveBytes);
  }
  return address;
}

void StatisticsResource::deallocate(DevicePointer address, size_t bytes,
                                    StreamHandle stream) noexcept {
  upstream->deallocate(address, bytes, stream);
  std::scoped_lock lock(mutex);
  ++total.frees;
  total.liveBytes -= bytes;
}

DevicePointer LimitingResource::allocate(size_t bytes, StreamHandle stream) {
  std::scoped_lock lock(mutex);
  DevicePointer address =
      bytes <= available ? upstream->allocate(bytes, stream) : 0;
  if (address)
    available -= bytes;
  return address;
}

void LimitingResource::deallocate(DevicePointer address, size_t bytes,
                                  StreamHandle stream) noexcept {
  upstream->deallocate(address, bytes, stream);
  std::scoped_lock lock(mutex);
  available += bytes;
}
