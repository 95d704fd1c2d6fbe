#ifndef KJIT_LIB_HOST_CORE_MEMORYBASE_H
#define KJIT_LIB_HOST_CORE_MEMORYBASE_H

#include "kjit/Host/Core/Memory.h"

namespace kjit {

class DeviceBase;

/// What the memories of both devices share: the choice of a resource, and the
/// scratch buffer.
class MemoryBase : public Memory {
public:
  std::shared_ptr<MemoryResource> resource() const final;
  void setResource(std::shared_ptr<MemoryResource> chosen) final;
  std::shared_ptr<MemoryResource> directResource() const final {
    return direct;
  }
  Buffer borrowScratch(size_t bytes) final;
  void returnScratch(Buffer buffer) final;
  void copyToHost(std::span<std::byte> to, DevicePointer from) final;

  /// Writes at once, whatever the streams are doing or capturing.
  virtual void writeAside(DevicePointer to,
                          std::span<const std::byte> from) = 0;
  /// Copies from an idle device.
  virtual void read(std::span<std::byte> to, DevicePointer from) = 0;

protected:
  explicit MemoryBase(DeviceBase &device) : device(device) {}

  /// For the constructor.
  void startResources(std::shared_ptr<MemoryResource> unpooled, bool pools);
  /// Never 0.
  DevicePointer takeFrom(MemoryResource &source, size_t bytes,
                         StreamHandle stream) const;
  [[noreturn]] void throwOutOfMemory(size_t bytes) const;

  DeviceBase &device;

private:
  mutable ForkSafeMutex resourceMutex;
  std::shared_ptr<MemoryResource> direct;
  std::shared_ptr<MemoryResource> initial;
  std::shared_ptr<MemoryResource> current;

  ForkSafeMutex scratchMutex;
  Buffer scratch;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CORE_MEMORYBASE_H
