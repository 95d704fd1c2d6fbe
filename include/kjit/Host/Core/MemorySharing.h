#ifndef KJIT_HOST_CORE_MEMORYSHARING_H
#define KJIT_HOST_CORE_MEMORYSHARING_H

#include "kjit/Host/Core/Memory.h"

namespace kjit {

class Device;

struct AddressRange {
  DevicePointer start = 0;
  size_t bytes = 0;
};

/// Names a place in a GPU's memory to other processes. It may be copied as
/// bytes.
struct IpcHandle {
  using Bytes = std::array<char, 64>;

  /// The driver's `CUipcMemHandle` of the whole allocation.
  Bytes bytes{};
  uint64_t offset = 0;
};

/// Opens a GPU's memory to other GPUs and other processes.
class KJIT_EXPORT MemorySharing {
public:
  virtual ~MemorySharing() = default;

  /// Lets kernels here use the memory of `peer`.
  virtual void enablePeerAccess(Device &peer) = 0;

  /// The driver's allocation that holds `address`.
  virtual AddressRange allocationAround(DevicePointer address) = 0;
  virtual IpcHandle exportMemory(DevicePointer address) = 0;
  /// Maps exported memory, which its exporter must keep meanwhile. That may be
  /// this process.
  virtual Buffer importMemory(const IpcHandle &handle, size_t bytes) = 0;
};

} // namespace kjit

#endif // KJIT_HOST_CORE_MEMORYSHARING_H
