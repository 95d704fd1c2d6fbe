#ifndef KJIT_LIB_HOST_DEVICEBASE_H
#define KJIT_LIB_HOST_DEVICEBASE_H

#include "DeviceHeap.h"

#include "kjit/Host/Device.h"
#include "kjit/Host/KernelError.h"
#include "kjit/Runtime/Context.h"

#include <map>
#include <mutex>

namespace kjit {

/// What both devices share: the host's side of the device runtime.
class DeviceBase : public Device,
                   public std::enable_shared_from_this<DeviceBase> {
public:
  /// Ties one module to the runtime for as long as it is loaded.
  class Registration {
  public:
    Registration(std::shared_ptr<DeviceBase> device, const Binary &binary);
    Registration(const Registration &) = delete;
    /// Waits for the device, so that the code may then be unloaded, and keeps
    /// any error of the module for the next `synchronize`.
    ~Registration();

    /// Sets the module's `runtime::ModuleLink`, which is at `address`.
    void link(DevicePointer address) const;
    /// Comes before each launch, since a heap that was empty may be gone.
    void prepareHeap() const;

  private:
    std::shared_ptr<DeviceBase> device;
    bool usesHeap;
    runtime::U32 moduleId;
  };

  // In DeviceMemory.cpp.
  std::shared_ptr<MemoryResource> memoryResource() const final;
  void setMemoryResource(std::shared_ptr<MemoryResource> chosen) final;
  std::shared_ptr<MemoryResource> directResource() const final {
    return direct;
  }

  void copyToHost(std::span<std::byte> to, DevicePointer from) final;
  Buffer borrowScratch(size_t bytes) final;
  void returnScratch(Buffer buffer) final;
  void synchronize() final;
  void synchronizeStream(StreamHandle stream) final;
  void throwKernelError() final;
  DeviceHeap &heap() final { return kernelHeap; }

protected:
  /// For the constructor, before `startRuntime`.
  void startResources(std::shared_ptr<MemoryResource> unpooled, bool pools);
  /// Never 0.
  DevicePointer takeFrom(MemoryResource &source, size_t bytes,
                         StreamHandle stream) const;

  /// For the constructor. `record` is memory of the host that the device
  /// reaches at `recordOnDevice`.
  void startRuntime(std::shared_ptr<runtime::ErrorRecord> record,
                    DevicePointer recordOnDevice);

  /// The most threads that can be alive at once, which sizes the heap.
  virtual size_t residentThreads() const { return 0; }
  virtual void waitFor(StreamHandle stream) = 0;
  /// Writes at once, whatever the streams are doing or capturing.
  virtual void writeAside(DevicePointer to,
                          std::span<const std::byte> from) = 0;
  /// Copies from an idle device.
  virtual void read(std::span<std::byte> to, DevicePointer from) = 0;

  [[noreturn]] void throwOutOfMemory(size_t bytes) const;

private:
  friend DeviceHeap;

  template <typename T>
  void store(DevicePointer to, const T &value) {
    writeAside(to, std::as_bytes(std::span(&value, 1)));
  }

  /// Moves a recorded error to `pending`, and frees the record for the next.
  /// The caller holds `mutex`.
  void collectError();

  mutable std::mutex resourceMutex;
  std::shared_ptr<MemoryResource> direct;
  std::shared_ptr<MemoryResource> initialResource;
  std::shared_ptr<MemoryResource> resource;

  Buffer context;
  std::shared_ptr<runtime::ErrorRecord> record;
  DeviceHeap kernelHeap{*this};

  std::mutex mutex;
  Buffer scratch;
  std::map<runtime::U32, std::vector<ErrorSite>> sitesByModule;
  runtime::U32 lastModuleId = 0;
  std::optional<KernelError::Details> pending;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_DEVICEBASE_H
