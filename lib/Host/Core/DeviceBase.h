#ifndef KJIT_LIB_HOST_CORE_DEVICEBASE_H
#define KJIT_LIB_HOST_CORE_DEVICEBASE_H

#include "DeviceHeap.h"
#include "KernelErrors.h"
#include "MemoryBase.h"
#include "StreamsBase.h"

#include "kjit/Host/Core/Device.h"
#include "kjit/Runtime/Context.h"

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

  /// Marks a thread as waiting for the device, for as long as it lives.
  struct Waiting {
    explicit Waiting(DeviceBase &device) : device(device) { ++device.waiters; }
    Waiting(const Waiting &) = delete;
    ~Waiting() { --device.waiters; }

    DeviceBase &device;
  };

  MemoryBase &memory() override = 0;
  StreamsBase &streams() override = 0;
  DeviceHeap &heap() final { return kernelHeap; }
  void synchronize() final;
  std::vector<KernelError> takeKernelErrors() final;

  KernelErrors errors{*this};

protected:
  /// For the constructor. `board` is memory of the host that the device
  /// reaches at `boardOnDevice`.
  void startRuntime(std::shared_ptr<runtime::ErrorBoard> board,
                    DevicePointer boardOnDevice);

  /// The most threads that can be alive at once, which sizes the heap.
  virtual size_t residentThreads() const { return 0; }

private:
  friend DeviceHeap;
  friend KernelErrors;

  template <typename T>
  void store(DevicePointer to, const T &value) {
    memory().writeAside(to, std::as_bytes(std::span(&value, 1)));
  }

  Buffer context;
  DeviceHeap kernelHeap{*this};
  /// The threads that are in `synchronize` or its like.
  std::atomic<unsigned> waiters = 0;
};

[[noreturn]] void throwContextLost();

} // namespace kjit

#endif // KJIT_LIB_HOST_CORE_DEVICEBASE_H
