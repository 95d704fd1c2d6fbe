#ifndef KJIT_LIB_HOST_CUDACONTEXT_H
#define KJIT_LIB_HOST_CUDACONTEXT_H

#include "kjit/Cuda/Driver.h"
#include "kjit/Support/Diagnostics.h"

#include <memory>

namespace kjit {

/// The context that was current when this was made, or else a reference to the
/// first GPU's primary context.
class CudaContext : public std::enable_shared_from_this<CudaContext> {
public:
  /// Makes the context current on this thread, and leaves the thread's stack of
  /// contexts as it found it.
  class Scope {
  public:
    explicit Scope(const CudaContext &context);
    Scope(const Scope &) = delete;
    ~Scope();

  private:
    const cuda::Driver &driver;
    bool pushed = false;
  };

  /// Lets this thread make calls that belong to no stream while a CUDA graph is
  /// being captured.
  class OutsideCapture {
  public:
    explicit OutsideCapture(const CudaContext &context)
        : driver(context.driver) {
      driver.exchangeCaptureMode(&mode);
    }
    OutsideCapture(const OutsideCapture &) = delete;
    ~OutsideCapture() { driver.exchangeCaptureMode.unchecked(&mode); }

  private:
    const cuda::Driver &driver;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  };

  CudaContext();
  /// The primary context of `gpu`.
  explicit CudaContext(CUdevice gpu);
  CudaContext(const CudaContext &) = delete;
  ~CudaContext();

  /// Owns something of the driver's. The last owner calls `release(resource)`
  /// with the context current, and ignores failure: a context that is broken or
  /// gone has nothing left to release.
  template <typename T, typename Release>
  std::shared_ptr<T> own(T *resource, Release release) const {
    return {resource, [self = shared_from_this(), release](T *owned) {
              try {
                Scope scope(*self);
                release(owned);
              } catch (const Error &) {
                return;
              }
            }};
  }

  CUcontext get() const { return handle; }
  int attribute(CUdevice_attribute which) const {
    return driver.attribute(gpu, which);
  }

  const cuda::Driver &driver;
  const CUdevice gpu;

private:
  CUcontext handle = nullptr;
  bool retained = false;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CUDACONTEXT_H
