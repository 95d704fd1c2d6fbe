#ifndef KJIT_HOST_CORE_MEMORY_H
#define KJIT_HOST_CORE_MEMORY_H

#include "kjit/Host/Core/MemoryResource.h"

#include <functional>

namespace kjit {

/// Device memory, which is freed with the last copy of the buffer.
class Buffer {
public:
  Buffer() = default;
  /// `memory` points to the device's memory, and its deleter frees that.
  Buffer(std::shared_ptr<void> memory, size_t bytes)
      : memory(std::move(memory)), bytes(bytes) {}

  DevicePointer data() const {
    return reinterpret_cast<DevicePointer>(memory.get());
  }
  size_t size() const { return bytes; }

private:
  std::shared_ptr<void> memory;
  size_t bytes = 0;
};

struct PinOptions {
  /// Kernels may use the memory, at `Memory::mappedAddress`.
  bool mapped = false;
  bool portable = false;
  bool writeCombined = false;
  /// For `Memory::pin`: it is kept until the memory is unpinned.
  std::shared_ptr<const void> owner;
};

struct MemoryInfo {
  size_t free = 0;
  size_t total = 0;
};

/// A device's memory.
class KJIT_EXPORT Memory {
public:
  virtual ~Memory() = default;

  /// Where `allocate`, `allocateOn` and the heap get their memory. It starts as
  /// a pool on a GPU, unless `KJIT_POOL` is 0, and as the direct one on the
  /// CPU.
  virtual std::shared_ptr<MemoryResource> resource() const = 0;
  /// Null brings the first one back. A buffer keeps the resource it came from.
  virtual void setResource(std::shared_ptr<MemoryResource> chosen) = 0;
  /// `cuMemAlloc`, or the C library's allocator.
  virtual std::shared_ptr<MemoryResource> directResource() const = 0;
  /// A resource that keeps the memory of `upstream` for later requests.
  virtual std::shared_ptr<MemoryResource>
  createPool(std::shared_ptr<MemoryResource> upstream) const = 0;

  /// Uninitialised memory, aligned to 256 bytes, for any stream. To free it
  /// waits for all the device's work.
  virtual Buffer allocate(size_t bytes) = 0;
  /// Likewise, but for the work of `stream`, which must outlive it. The host
  /// does not wait.
  virtual Buffer allocateOn(StreamHandle stream, size_t bytes) = 0;
  /// Memory of the host that is locked in place, so that copies need not wait.
  virtual Buffer allocatePinned(size_t bytes, PinOptions options) = 0;
  /// Memory that the host and the device use at one address.
  virtual Buffer allocateManaged(size_t bytes, bool attachGlobally) = 0;
  /// Locks `memory`, which must outlive the buffer, in place.
  virtual Buffer pin(std::span<std::byte> memory, PinOptions options) = 0;
  virtual DevicePointer mappedAddress(const Buffer &pinned) = 0;
  /// As `allocate`, but a small buffer that was returned, with no work left
  /// that uses it, serves again.
  virtual Buffer borrowScratch(size_t bytes) = 0;
  virtual void returnScratch(Buffer buffer) = 0;

  /// Drops `object` once the work so far is done. Like a buffer or a function,
  /// it is left to `releaseRetired` while a graph is being captured or a
  /// stream's callback is pending.
  virtual void retire(std::shared_ptr<const void> object) = 0;
  /// Drops what was left to it, unless a graph is being captured. One wait
  /// serves for all that, and for all that `retireMore` lets go of.
  virtual void releaseRetired(const std::function<void()> &retireMore = {}) = 0;

  virtual MemoryInfo info() = 0;
  /// False if kernels certainly cannot use another library's address.
  virtual bool mayReach(DevicePointer address) const = 0;
  /// Where kernels find a byte of the host, or 0 if they need a copy of it.
  virtual DevicePointer addressForKernels(uint64_t onHost) const = 0;
  /// False if `otherGpuOf` never finds one.
  virtual bool hasOtherGpus() const = 0;
  /// The GPU that holds `address`, if that is one whose memory kernels here
  /// cannot use.
  virtual std::optional<int> otherGpuOf(DevicePointer address) const = 0;

  virtual void fillWithZeros(DevicePointer to, size_t bytes) = 0;
  virtual void copyToDevice(DevicePointer to,
                            std::span<const std::byte> from) = 0;
  /// Starts as `Device::synchronize` does.
  virtual void copyToHost(std::span<std::byte> to, DevicePointer from) = 0;
};

} // namespace kjit

#endif // KJIT_HOST_CORE_MEMORY_H
