#ifndef KJIT_HOST_CORE_STREAM_H
#define KJIT_HOST_CORE_STREAM_H

#include "kjit/Host/Core/Launch.h"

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

} // namespace kjit

#endif // KJIT_HOST_CORE_STREAM_H
