#ifndef KJIT_HOST_DEVICE_H
#define KJIT_HOST_DEVICE_H

#include "kjit/Host/Launch.h"
#include "kjit/Target/Target.h"

#include <functional>
#include <memory>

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

/// The entry of a kernel, loaded on a device.
class KJIT_EXPORT Function {
public:
  virtual ~Function() = default;

  /// Checks `config` and starts the kernel, which may still run on return.
  /// Each parameter is in the low bytes of one slot.
  virtual void launch(const LaunchConfig &config,
                      std::span<const uint64_t> parameters) = 0;
};

/// What kernels took from the heap and gave back.
struct AllocationCounts {
  uint64_t allocations = 0;
  uint64_t frees = 0;
};

enum class DeviceKind : uint8_t { Cuda, Cpu };

/// A GPU context or the processor. Work runs in the order of the calls, which
/// may come from any thread. Buffers and functions keep their device alive.
class KJIT_EXPORT Device {
public:
  virtual ~Device() = default;

  virtual DeviceKind kind() const = 0;
  /// "NVIDIA H100 80GB HBM3", "CPU (8 threads)".
  virtual std::string name() const = 0;
  virtual Target target() const = 0;
  /// Why `target()` is what it is.
  virtual std::vector<std::string> targetReasons() const = 0;

  /// Uninitialised memory, aligned to 256 bytes.
  virtual Buffer allocate(size_t bytes) = 0;
  virtual void fillWithZeros(DevicePointer to, size_t bytes) = 0;
  virtual void copyToDevice(DevicePointer to,
                            std::span<const std::byte> from) = 0;
  /// Starts as `synchronize` does.
  virtual void copyToHost(std::span<std::byte> to, DevicePointer from) = 0;

  /// Loads one kernel of code that was compiled for `target()`.
  virtual std::shared_ptr<Function> load(const Binary &binary,
                                         const KernelInfo &kernel) = 0;
  /// Loads one kernel of another compiler's PTX or cubin. The CPU refuses.
  virtual std::shared_ptr<Function> loadForeign(const std::string &code,
                                                const std::string &entry) = 0;

  /// Waits for all work, then throws the first `KernelError` since the last
  /// wait, if there is one.
  virtual void synchronize() = 0;
  /// The seconds that the device spends on the launches that `work` makes, by
  /// events on a GPU. Ends as `synchronize` does.
  virtual double time(const std::function<void()> &work) = 0;

  /// Sets the counts to zero, and turns counting on or off. It starts off.
  virtual void countAllocations(bool enabled) = 0;
  /// Waits for all work, but leaves a `KernelError` to the next wait.
  virtual AllocationCounts allocationCounts() = 0;
  /// Sizes the heap that kernels allocate from, in place of `KJIT_HEAP_BYTES`
  /// or the default. A GPU allows it until a kernel has used the heap. The CPU
  /// has the process's heap, and ignores it.
  virtual void setHeapBytes(size_t bytes) = 0;
};

/// The context that is current on this thread, or else the first GPU's
/// primary context. Throws `Error` if there is no usable driver or GPU.
KJIT_EXPORT std::shared_ptr<Device> openCudaDevice();
KJIT_EXPORT std::shared_ptr<Device> openCpuDevice();

enum class DeviceRequest : uint8_t { Auto, Cuda, Cpu };

/// Reads "auto", "cuda" or "cpu", and throws `Error` for other text.
KJIT_EXPORT DeviceRequest parseDeviceRequest(std::string_view text);
/// What `KJIT_DEVICE` says, or else `Auto`.
KJIT_EXPORT DeviceRequest defaultDeviceRequest();

struct SelectedDevice {
  std::shared_ptr<Device> device;
  /// Why `Auto` took the CPU, in one line; otherwise empty.
  std::string fallbackReason;
};

KJIT_EXPORT SelectedDevice selectDevice(DeviceRequest request);

} // namespace kjit

#endif // KJIT_HOST_DEVICE_H
