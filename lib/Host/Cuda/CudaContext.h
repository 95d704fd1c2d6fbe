#ifndef KJIT_LIB_HOST_CUDA_CUDACONTEXT_H
#define KJIT_LIB_HOST_CUDA_CUDACONTEXT_H

#include "CudaCaptures.h"

#include "kjit/Cuda/Driver.h"
#include "kjit/Host/Core/Stream.h"
#include "kjit/Support/Diagnostics.h"

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

namespace kjit {

inline CUstream toDriver(StreamHandle stream) {
  return reinterpret_cast<CUstream>(stream);
}

/// Tells an allocation of the driver's from any later one at its address.
class AllocationId {
public:
  explicit AllocationId(CUdeviceptr address);
  /// Needs no context.
  bool isLive() const;

  CUdeviceptr address;

private:
  uint64_t id = 0;
};

/// A reference to a GPU's primary context.
struct PrimaryContext {
  explicit PrimaryContext(CUdevice gpu);
  PrimaryContext(const PrimaryContext &) = delete;
  ~PrimaryContext();

  CUdevice gpu;
  CUcontext handle = nullptr;
};

/// Makes a user's context current for a while.
struct PushedContext {
  explicit PushedContext(uintptr_t handle);
  PushedContext(const PushedContext &) = delete;
  ~PushedContext();
};

/// The context that was current when this was made, or else a reference to the
/// first GPU's primary context.
class CudaContext : public std::enable_shared_from_this<CudaContext> {
public:
  /// Makes the context current on this thread, and leaves the thread's stack of
  /// contexts as it found it. Throws `Error` if the context is lost.
  class Current {
  public:
    explicit Current(const CudaContext &context);
    Current(const Current &) = delete;
    ~Current();

  protected:
    const cuda::Driver &driver;

  private:
    bool pushed = false;
  };

  /// Also lets this thread allocate, free, and wait for streams and events,
  /// which would otherwise spoil any thread's capture of a CUDA graph.
  class Scope : Current {
  public:
    explicit Scope(const CudaContext &context) : Current(context) {
      driver.exchangeCaptureMode(&mode);
    }
    ~Scope() { driver.exchangeCaptureMode.unchecked(&mode); }

  private:
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  };

  CudaContext();
  /// The primary context of `gpu`.
  explicit CudaContext(CUdevice gpu);
  CudaContext(const CudaContext &) = delete;
  ~CudaContext();

  /// Calls `release` with the context current, and ignores failure: a context
  /// that is broken or gone has nothing left to release.
  template <typename Release>
  void releaseWith(Release release) const {
    try {
      Scope scope(*this);
      release();
    } catch (const Error &) {
      return;
    }
  }

  /// Owns something of the driver's. The last owner calls `release(resource)`,
  /// or leaves that to `releaseRetired`.
  template <typename T, typename Release>
  std::shared_ptr<T> own(T *resource, Release release) const {
    return {resource, [self = shared_from_this(), release](T *owned) {
              if (self->mayRelease())
                self->releaseWith([&] { release(owned); });
              else
                putOff(self, self->own(owned, release));
            }};
  }

  /// `object`, for work on any stream: the last owner retires it.
  template <typename T>
  std::shared_ptr<T> ownUntilIdle(std::shared_ptr<T> object) const {
    T *pointer = object.get();
    return {pointer, [self = shared_from_this(), object = std::move(object)](
                         T *) mutable { self->retire(std::move(object)); }};
  }

  /// Owns memory that any of the context's work may use.
  template <typename Release>
  std::shared_ptr<void> ownUntilIdle(void *memory,
                                     const Release &release) const {
    return ownUntilIdle(own(memory, release));
  }

  // In CudaRetirement.cpp. The interfaces of a device describe most.
  void retire(std::shared_ptr<const void> object) const;
  static void releaseRetired(const std::function<void()> &retireMore);
  /// Leaves `object` to `releaseRetired`, and calls nothing of the driver's.
  static void putOff(std::shared_ptr<const CudaContext> context,
                     std::shared_ptr<const void> object);
  void addCallback(StreamHandle stream,
                   std::function<void(int)> callback) const;
  void waitUntilIdle() const;
  /// Whether a wait that the user did not ask for would do no harm.
  bool mayWait() const;
  /// As far as can be known.
  bool isAnyStreamCapturing() const;
  [[noreturn]] static void throwWaitInCapture();

  CUcontext get() const { return handle; }
  bool isPrimary() const { return primary.has_value(); }
  /// Whether it has been reset or destroyed.
  bool isLost() const;
  int attribute(CUdevice_attribute which) const {
    return driver.attribute(gpu, which);
  }

  /// The most threads that can be alive at once.
  size_t residentThreads() const {
    return size_t(attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)) *
           attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  }

  const cuda::Driver &driver;
  const CUdevice gpu;
  /// Work went to a stream other than the default one since the last wait for
  /// all of it.
  mutable std::atomic<bool> usesOtherStreams = false;
  mutable CudaCaptures captures{*this};

  CUstream queueOn(StreamHandle stream) const {
    if (!isSameStream(stream, 0))
      usesOtherStreams.store(true, std::memory_order_relaxed);
    return reinterpret_cast<CUstream>(stream);
  }

private:
  void placeSentinel();
  static void checkNotInCallback();
  bool mayRelease() const;
  CUresult waitBesideCaptures() const;
  CUcontext current() const;
  bool isLost(CUcontext current) const;
  /// 0 if the driver gives none.
  uint64_t idOfCurrent() const;

  std::optional<PrimaryContext> primary;
  CUcontext handle = nullptr;
  /// A reset keeps the handle, and a new context may get that of a destroyed
  /// one. So an allocation stands for the context.
  std::optional<AllocationId> sentinel;
  /// Says the same more quickly, but may be asked for only while it is current.
  uint64_t id = 0;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CUDA_CUDACONTEXT_H
