#ifndef KJIT_TEST_CUDA_STANDINDRIVER_H
#define KJIT_TEST_CUDA_STANDINDRIVER_H

#include <cuda.h>
#include <functional>
#include <string>
#include <vector>

/// The state of a libcuda.so.1 that has no GPU behind it. A test that links to
/// it gets it in place of the real one. Its device memory is the process's.
struct StandInDriver {
  struct Launch {
    std::vector<unsigned> sizes;
    void **parameters;
    /// The one global of the kernel's module.
    void *global;
    CUstream stream;
  };

  int version = 12040;
  bool hasGpu = true;
  int capability = 90;
  int maxThreadsOfKernel = 1024;
  int staticSharedBytes = 0;
  std::function<void(const Launch &)> onLaunch;
  /// Work that the next `cuCtxSynchronize` does.
  std::vector<std::function<void()>> queue;
  /// Makes the call with this index in `calls` fail with `failure`.
  size_t failingCall = -1;
  CUresult failure = CUDA_ERROR_UNKNOWN;

  std::vector<std::string> calls;
  bool initialised = false;
  CUstream capturingStream = nullptr;
  CUstreamCaptureMode captureMode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  std::vector<CUcontext> contextStack;
  /// Allocations, modules, streams, events and references to the primary
  /// context.
  int liveObjects = 0;
  size_t heapBytes = size_t(8) << 20;
  bool heapIsFixed = false;
};

[[gnu::visibility("default")]] StandInDriver &standIn();

#endif // KJIT_TEST_CUDA_STANDINDRIVER_H
