#ifndef KJIT_HOST_CORE_DEVICE_H
#define KJIT_HOST_CORE_DEVICE_H

#include "kjit/Host/Core/KernelError.h"
#include "kjit/Host/Core/MemoryResource.h"
#include "kjit/Host/Core/Stream.h"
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

struct PinOptions {
  /// Kernels may use the memory, at `Device::mappedAddress`.
  bool mapped = false;
  bool portable = false;
  bool writeCombined = false;
  /// For `Device::pin`: it is kept until the memory is unpinned.
  std::shared_ptr<const void> owner;
};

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

struct MemoryInfo {
  size_t free = 0;
  size_t total = 0;
};

/// What a loaded kernel needs. The CPU counts only its shared memory.
struct FunctionAttributes {
  int64_t registers = 0;
  int64_t staticSharedBytes = 0;
  int64_t localBytes = 0;
  int64_t constantBytes = 0;
  int64_t maxThreadsPerBlock = LaunchLimits::threadsOnAnyDevice;
  /// 256 threads fit a block however many registers a variant needs.
  int64_t suggestedBlockSize = 256;
};

/// The entry of a kernel, loaded on a device.
class KJIT_EXPORT Function {
public:
  virtual ~Function() = default;

  /// Checks `config` and starts the kernel, which may still run on return.
  /// Each parameter is in the low bytes of one slot.
  virtual void launch(const LaunchConfig &config,
                      std::span<const uint64_t> parameters) = 0;
  virtual FunctionAttributes attributes() const = 0;
  /// How many blocks like those of `config` can be alive at once.
  virtual int64_t residentBlocks(const LaunchConfig &config) = 0;
};

/// While one lives, a stream's later work may be waiting for the host. Buffers
/// and functions are then freed without a wait: see `Device::retire`.
struct KJIT_EXPORT PendingCallback {
  PendingCallback();
  PendingCallback(const PendingCallback &) = delete;
  ~PendingCallback();

  static bool any();
};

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
  virtual Target target() const = 0;
  /// Why `target()` is what it is.
  virtual std::vector<std::string> targetReasons() const = 0;
  /// The driver's `CUcontext`.
  virtual uintptr_t contextHandle() const = 0;
  /// Its GPU's number in this process; 0 for the CPU.
  virtual int ordinal() const = 0;
  /// Whether its context has been reset or destroyed. All that needs the
  /// context is then an `Error`, and the next `openCudaDevice` starts afresh.
  virtual bool isLost() const = 0;
  void checkNotLost() const;

  /// Where `allocate`, `allocateOn` and the heap get their memory. It starts as
  /// a pool on a GPU, unless `KJIT_POOL` is 0, and as the direct one on the
  /// CPU.
  virtual std::shared_ptr<MemoryResource> memoryResource() const = 0;
  /// Null brings the first one back. A buffer keeps the resource it came from.
  virtual void setMemoryResource(std::shared_ptr<MemoryResource> resource) = 0;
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
  virtual void retire(std::shared_ptr<const void> object) {
    waitUntilIdle();
    object.reset();
  }
  /// Drops what was left to it, unless a graph is being captured. One wait
  /// serves for all that, and for all that `retireMore` lets go of.
  virtual void releaseRetired(const std::function<void()> &retireMore = {}) {
    if (retireMore)
      retireMore();
  }
  virtual MemoryInfo memoryInfo() = 0;
  /// False if kernels certainly cannot use another library's address.
  virtual bool mayReach(DevicePointer address) const = 0;
  /// The GPU that holds `address`, if that is one whose memory kernels here
  /// cannot use.
  virtual std::optional<int> otherGpuOf(DevicePointer address) const = 0;
  /// Lets kernels here use the memory of `peer`.
  virtual void enablePeerAccess(Device &peer) = 0;

  /// The driver's allocation that holds `address`. The CPU refuses these three.
  virtual AddressRange allocationAround(DevicePointer address) = 0;
  virtual IpcHandle exportMemory(DevicePointer address) = 0;
  /// Maps exported memory, which its exporter must keep meanwhile. That may be
  /// this process.
  virtual Buffer importMemory(const IpcHandle &handle, size_t bytes) = 0;

  virtual void fillWithZeros(DevicePointer to, size_t bytes) = 0;
  virtual void copyToDevice(DevicePointer to,
                            std::span<const std::byte> from) = 0;
  /// Starts as `synchronize` does.
  virtual void copyToHost(std::span<std::byte> to, DevicePointer from) = 0;
  /// Either address may be the host's. Unless that memory is pinned, the copy
  /// has done with it on return.
  virtual void enqueueCopy(uint64_t to, uint64_t from, size_t bytes,
                           StreamHandle stream) = 0;
  virtual void enqueueFill(DevicePointer to, uint8_t value, size_t bytes,
                           StreamHandle stream) = 0;

  /// It waits for the default stream, and the default stream for it.
  virtual Stream createStream() = 0;
  virtual std::unique_ptr<Event> createEvent(bool timed) = 0;
  virtual bool isDone(StreamHandle stream) = 0;
  /// False if work that kjit queued may still run.
  virtual bool isKnownIdle() = 0;
  /// Whether its work goes into a CUDA graph instead of running.
  virtual bool isCapturing(StreamHandle stream) = 0;
  /// A number for that capture, which no other has, or else 0.
  virtual uint64_t captureOf(StreamHandle stream) { return 0; }
  /// Whether a capture that kjit has met, in these calls or by queuing work, is
  /// still going on.
  virtual bool isCaptureUnderway() { return false; }
  /// If `stream` is capturing, `object` lives as long as the graph can run.
  virtual void keepForGraph(StreamHandle stream,
                            const std::shared_ptr<const void> &object) {}
  /// Calls `callback` with the driver's `CUresult`, between the stream's work
  /// so far and its later work. It must neither throw nor use a GPU.
  virtual void addCallback(StreamHandle stream,
                           const std::function<void(int)> &callback) {
    callback(0);
  }
  /// Holds back the later work of `then` until `first` has done what it has
  /// queued. The host does not wait. A graph cannot depend on work outside it,
  /// so nothing happens if only one of them is capturing.
  virtual void order(StreamHandle first, StreamHandle then) = 0;

  /// Loads one kernel of code that was compiled for `target()`.
  virtual std::shared_ptr<Function> load(const Binary &binary,
                                         const KernelInfo &kernel) = 0;
  /// Loads one kernel of another compiler's PTX or cubin. The CPU refuses.
  virtual std::shared_ptr<Function> loadForeign(const std::string &code,
                                                const std::string &entry) = 0;

  /// Waits for all work, then throws the earliest `KernelError` of that work,
  /// if there is one. Later ones of the same stream are dropped, and those of
  /// other streams are left to the next wait.
  virtual void synchronize() = 0;
  /// Likewise, for one stream and all that it comes after.
  virtual void synchronizeStream(StreamHandle stream) = 0;
  /// For the end of a program: the errors that no wait has thrown. It first
  /// waits for the GPU, unless another thread does.
  virtual std::vector<KernelError> takeKernelErrors() = 0;
  /// Waits for all work, but leaves a `KernelError` to the next wait.
  virtual void waitUntilIdle() = 0;
  /// The seconds that the device spends on the launches that `work` makes, by
  /// events on a GPU. Ends as `synchronize` does.
  virtual double time(const std::function<void()> &work) = 0;

  /// What its kernels allocate from.
  virtual Heap &heap() = 0;
};

/// The context that is current on this thread, or else the first GPU's
/// primary context. Throws `Error` if there is no usable driver or GPU.
KJIT_EXPORT std::shared_ptr<Device> openCudaDevice();
/// The driver's `CUcontext`, which stays its owner's.
KJIT_EXPORT std::shared_ptr<Device> openCudaContext(uintptr_t context);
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

#endif // KJIT_HOST_CORE_DEVICE_H
