#ifndef KJIT_TEST_CUDA_STANDINDRIVER_H
#define KJIT_TEST_CUDA_STANDINDRIVER_H

#include <cuda.h>
#include <deque>
#include <functional>
#include <map>
#include <set>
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

  struct Allocation {
    size_t bytes;
    CUcontext context;
    uint64_t id;
    CUmemorytype type = CU_MEMORYTYPE_DEVICE;
    bool isManaged = false;
  };

  struct Transfer {
    std::function<void()> copy;
    /// The event that was recorded after it.
    CUevent event = nullptr;
  };

  int version = 12040;
  bool hasGpu = true;
  /// `STAND_IN_GPUS` sets it at `cuInit`. Only the first two are peers.
  int gpus = 1;
  int capability = 90;
  int maxThreadsOfKernel = 1024;
  int staticSharedBytes = 0;
  std::function<void(const Launch &)> onLaunch;
  /// Work that the next `cuCtxSynchronize` does.
  std::vector<std::function<void()>> queue;
  /// Called before each `cuMemcpyAsync`, with its size.
  std::function<void(size_t)> onCopy;
  /// If set, a copy to or from registered memory waits in `transfers`. Asking
  /// for an event does one of those, and a wait for a stream does all.
  bool delaysTransfers = false;
  std::deque<Transfer> transfers;
  /// The sizes of the registered memory, by address.
  std::map<CUdeviceptr, size_t> registered;
  bool canRegister = true;
  /// Makes the call with this index in `calls` fail with `failure`.
  size_t failingCall = -1;
  CUresult failure = CUDA_ERROR_UNKNOWN;

  std::vector<std::string> calls;
  bool initialised = false;
  std::set<CUstream> nonBlockingStreams;
  /// The stream that began a capture in the global mode, and those that have
  /// joined it.
  CUstream capturingStream = nullptr;
  std::set<CUstream> forkedStreams;
  std::set<CUevent> capturedEvents;
  uint64_t captureId = 0;
  /// A call was made that the capture forbids.
  bool isCaptureSpoilt = false;
  /// Destroy what the captured graphs keep.
  std::vector<std::function<void()>> userObjects;
  uintptr_t lastEvent = 0;
  CUstreamCaptureMode captureMode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  std::vector<CUcontext> contextStack;
  /// The primary contexts that are retained and not reset, by GPU.
  std::set<int> activePrimaries;
  std::map<int, uint64_t> resets;
  std::set<std::pair<CUcontext, CUcontext>> peerAccess;
  std::map<CUdeviceptr, Allocation> allocations;
  uint64_t lastAllocationId = 0;
  /// Allocations, modules, streams, events and references to the primary
  /// context.
  int liveObjects = 0;
  size_t heapBytes = size_t(8) << 20;
  bool heapIsFixed = false;
};

[[gnu::visibility("default")]] StandInDriver &standIn();

extern "C" {
[[gnu::visibility("default")]] void standInBeginCapture(CUstream stream);
/// False if the capture was spoilt.
[[gnu::visibility("default")]] bool standInEndCapture();
[[gnu::visibility("default")]] void standInDestroyGraphs();
}

#endif // KJIT_TEST_CUDA_STANDINDRIVER_H
