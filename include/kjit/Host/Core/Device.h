#ifndef KJIT_HOST_CORE_DEVICE_H
#define KJIT_HOST_CORE_DEVICE_H

#include "kjit/Host/Core/KernelError.h"
#include "kjit/Host/Core/Loader.h"
#include "kjit/Host/Core/Memory.h"
#include "kjit/Host/Core/MemorySharing.h"
#include "kjit/Host/Core/Stream.h"

#include <functional>
#include <memory>

namespace kjit {

class Heap;

enum class DeviceKind : uint8_t { Cuda, Cpu };

/// A GPU context or the processor. The work of a stream runs in the order of
/// the calls, which may come from any thread. The CPU does all work at the
/// call. Buffers and functions may outlive their device.
class KJIT_EXPORT Device {
public:
  virtual ~Device() = default;

  virtual DeviceKind kind() const = 0;
  /// "NVIDIA H100 80GB HBM3", "CPU (8 threads)".
  virtual std::string name() const = 0;
  /// The driver's `CUcontext`.
  virtual uintptr_t contextHandle() const = 0;
  /// Its GPU's number in this process; 0 for the CPU.
  virtual int ordinal() const = 0;
  /// Whether its context has been reset or destroyed. All that needs the
  /// context is then an `Error`, and the next `openCudaDevice` starts afresh.
  virtual bool isLost() const = 0;
  void checkNotLost() const;

  /// These live as long as the device does.
  virtual Memory &memory() = 0;
  virtual Streams &streams() = 0;
  virtual Loader &loader() = 0;
  /// The CPU refuses.
  virtual MemorySharing &sharing() = 0;
  /// What its kernels allocate from.
  virtual Heap &heap() = 0;

  /// Waits for all work, then throws the earliest `KernelError` of that work,
  /// if there is one. Later ones of the same stream are dropped, and those of
  /// other streams are left to the next wait.
  virtual void synchronize() = 0;
  /// For the end of a program: the errors that no wait has thrown. It first
  /// waits for the GPU, unless another thread does.
  virtual std::vector<KernelError> takeKernelErrors() = 0;
  /// Waits for all work, but leaves a `KernelError` to the next wait.
  virtual void waitUntilIdle() = 0;
  /// The seconds that the device spends on the launches that `work` makes, by
  /// events on a GPU. Ends as `synchronize` does.
  virtual double time(const std::function<void()> &work) = 0;
};

} // namespace kjit

#endif // KJIT_HOST_CORE_DEVICE_H
