#ifndef KJIT_HOST_CORE_STREAM_H
#define KJIT_HOST_CORE_STREAM_H

#include "kjit/Host/Core/LaunchConfig.h"

#include <functional>
#include <memory>

namespace kjit {

/// The legacy default stream has two handles: 0 and `CU_STREAM_LEGACY`.
constexpr bool isSameStream(StreamHandle first, StreamHandle second) {
  return first == second || (first | second) == 1;
}

/// A stream, which goes with its last copy. Work that is queued still runs.
class Stream {
public:
  explicit Stream(std::shared_ptr<void> stream) : stream(std::move(stream)) {}

  StreamHandle handle() const {
    return reinterpret_cast<StreamHandle>(stream.get());
  }

private:
  std::shared_ptr<void> stream;
};

/// A point in a stream's work.
class KJIT_EXPORT Event {
public:
  virtual ~Event() = default;

  /// The driver's `CUevent`.
  virtual uintptr_t handle() const = 0;
  /// Moves the event to the end of what `stream` has queued.
  virtual void record(StreamHandle stream) = 0;
  /// Holds back the later work of `stream` until the event is done.
  virtual void delay(StreamHandle stream) = 0;
  virtual bool isDone() = 0;
  /// Leaves a `KernelError` to `throwKernelError`.
  virtual void wait() = 0;
  /// Once it is done: as `Device::synchronize`, for the work that it follows.
  virtual void throwKernelError() {}
  /// Both must be timed, recorded and done, and of one device.
  virtual double secondsUntil(const Event &end) const = 0;
};

/// While one lives, a stream's later work may be waiting for the host. Buffers
/// and functions are then freed without a wait: see `Memory::retire`.
struct KJIT_EXPORT PendingCallback {
  PendingCallback();
  PendingCallback(const PendingCallback &) = delete;
  ~PendingCallback();

  static bool any();
};

/// A device's queues of work.
class KJIT_EXPORT Streams {
public:
  virtual ~Streams() = default;

  /// It waits for the default stream, and the default stream for it.
  virtual Stream create() = 0;
  virtual std::unique_ptr<Event> createEvent(bool timed) = 0;

  /// Either address may be the host's. Unless that memory is pinned, the copy
  /// has done with it on return.
  virtual void enqueueCopy(uint64_t to, uint64_t from, size_t bytes,
                           StreamHandle stream) = 0;
  virtual void enqueueFill(DevicePointer to, uint8_t value, size_t bytes,
                           StreamHandle stream) = 0;
  /// Calls `callback` with the driver's `CUresult`, between the stream's work
  /// so far and its later work. It must neither throw nor use a GPU.
  virtual void addCallback(StreamHandle stream,
                           const std::function<void(int)> &callback) = 0;
  /// Holds back the later work of `then` until `first` has done what it has
  /// queued. The host does not wait. A graph cannot depend on work outside it,
  /// so nothing happens if only one of them is capturing.
  virtual void order(StreamHandle first, StreamHandle then) = 0;

  virtual bool isDone(StreamHandle stream) = 0;
  /// False if work that kjit queued may still run.
  virtual bool isKnownIdle() = 0;
  /// As `Device::synchronize`, for one stream and all that it comes after.
  virtual void synchronize(StreamHandle stream) = 0;
  /// Waits for the stream's copies so far, and leaves a `KernelError` to the
  /// next wait.
  virtual void finishCopies(StreamHandle stream) = 0;

  /// Whether its work goes into a CUDA graph instead of running.
  bool isCapturing(StreamHandle stream) { return captureOf(stream) != 0; }
  /// A number for that capture, which no other has, or else 0.
  virtual uint64_t captureOf(StreamHandle stream) { return 0; }
  /// Whether a capture that kjit has met, in these calls or by queuing work, is
  /// still going on.
  virtual bool isCaptureUnderway() { return false; }
  /// If `stream` is capturing, `object` lives as long as the graph can run.
  virtual void keepForGraph(StreamHandle stream,
                            const std::shared_ptr<const void> &object) {}
};

} // namespace kjit

#endif // KJIT_HOST_CORE_STREAM_H
