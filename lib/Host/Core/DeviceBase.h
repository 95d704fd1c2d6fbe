#ifndef KJIT_LIB_HOST_CORE_DEVICEBASE_H
#define KJIT_LIB_HOST_CORE_DEVICEBASE_H

#include "DeviceHeap.h"
#include "KernelErrors.h"

#include "kjit/Host/Core/Device.h"
#include "kjit/Runtime/Context.h"
#include "kjit/Support/Gates.h"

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
    /// None of its code may still run. Its errors stay for their waits.
    ~Registration();

    /// Sets the module's `runtime::ModuleLink`, which is at `address`.
    void link(DevicePointer address) const;
    /// Comes before each launch, since a heap that was empty may be gone.
    void prepareHeap() const;
    KernelErrors &errors() const { return device->errors; }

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
  /// Waits for the stream's copies so far, and leaves a `KernelError` to the
  /// next wait.
  void finishCopies(StreamHandle stream);
  std::vector<KernelError> takeKernelErrors() final;
  Stream createStream() final;
  std::unique_ptr<Event> createEvent(bool timed) final;
  DeviceHeap &heap() final { return kernelHeap; }

protected:
  /// For the constructor, before `startRuntime`.
  void startResources(std::shared_ptr<MemoryResource> unpooled, bool pools);
  /// Never 0.
  DevicePointer takeFrom(MemoryResource &source, size_t bytes,
                         StreamHandle stream) const;

  /// For the constructor. `board` is memory of the host that the device
  /// reaches at `boardOnDevice`.
  void startRuntime(std::shared_ptr<runtime::ErrorBoard> board,
                    DevicePointer boardOnDevice);

  /// The most threads that can be alive at once, which sizes the heap.
  virtual size_t residentThreads() const { return 0; }
  virtual void waitFor(StreamHandle stream) = 0;
  /// Neither knows of errors.
  virtual Stream createPlainStream() = 0;
  virtual std::unique_ptr<Event> createPlainEvent(bool timed) = 0;
  /// Whether it and the legacy default stream wait for each other.
  virtual bool isBlocking(StreamHandle stream) = 0;
  /// Writes at once, whatever the streams are doing or capturing.
  virtual void writeAside(DevicePointer to,
                          std::span<const std::byte> from) = 0;
  /// Copies from an idle device.
  virtual void read(std::span<std::byte> to, DevicePointer from) = 0;

  [[noreturn]] void throwOutOfMemory(size_t bytes) const;

  KernelErrors errors{*this};

private:
  friend DeviceHeap;
  friend KernelErrors;
  class CoveringEvent;
  struct Waiting;

  template <typename T>
  void store(DevicePointer to, const T &value) {
    writeAside(to, std::as_bytes(std::span(&value, 1)));
  }

  mutable ForkSafeMutex resourceMutex;
  std::shared_ptr<MemoryResource> direct;
  std::shared_ptr<MemoryResource> initialResource;
  std::shared_ptr<MemoryResource> resource;

  Buffer context;
  DeviceHeap kernelHeap{*this};

  ForkSafeMutex mutex;
  Buffer scratch;
  /// The threads that are in `synchronize` or its like.
  std::atomic<unsigned> waiters = 0;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CORE_DEVICEBASE_H
