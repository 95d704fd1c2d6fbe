// The CUDA driver API, loaded at run time.

#ifndef KJIT_CUDA_DRIVER_H
#define KJIT_CUDA_DRIVER_H

#include "kjit/Support/Diagnostics.h"
#include "kjit/Target/Target.h"

#include <cudaTypedefs.h>
#include <string>

// X(member, function, API version, suffix of that version's symbol). Pinning
// the version keeps newer headers from asking more of a driver than 11.8 has.
#define KJIT_DRIVER_ENTRY_POINTS(X)                                            \
  X(getErrorName, cuGetErrorName, 6000, "")                                    \
  X(getErrorString, cuGetErrorString, 6000, "")                                \
  X(driverGetVersion, cuDriverGetVersion, 2020, "")                            \
  X(init, cuInit, 2000, "")                                                    \
  X(deviceGet, cuDeviceGet, 2000, "")                                          \
  X(deviceGetCount, cuDeviceGetCount, 2000, "")                                \
  X(deviceGetUuid, cuDeviceGetUuid, 11040, "_v2")                              \
  X(deviceGetName, cuDeviceGetName, 2000, "")                                  \
  X(deviceGetAttribute, cuDeviceGetAttribute, 2000, "")                        \
  X(deviceCanAccessPeer, cuDeviceCanAccessPeer, 4000, "")                      \
  X(primaryCtxGetState, cuDevicePrimaryCtxGetState, 7000, "")                  \
  X(primaryCtxRetain, cuDevicePrimaryCtxRetain, 7000, "")                      \
  X(primaryCtxRelease, cuDevicePrimaryCtxRelease, 11000, "_v2")                \
  X(ctxGetCurrent, cuCtxGetCurrent, 4000, "")                                  \
  X(ctxSetCurrent, cuCtxSetCurrent, 4000, "")                                  \
  X(ctxGetDevice, cuCtxGetDevice, 2000, "")                                    \
  X(ctxPushCurrent, cuCtxPushCurrent, 4000, "_v2")                             \
  X(ctxPopCurrent, cuCtxPopCurrent, 4000, "_v2")                               \
  X(ctxGetLimit, cuCtxGetLimit, 3010, "")                                      \
  X(ctxSetLimit, cuCtxSetLimit, 3010, "")                                      \
  X(ctxSynchronize, cuCtxSynchronize, 2000, "")                                \
  X(ctxEnablePeerAccess, cuCtxEnablePeerAccess, 4000, "")                      \
  X(pointerGetAttribute, cuPointerGetAttribute, 4000, "")                      \
  X(pointerGetAttributes, cuPointerGetAttributes, 7000, "")                    \
  X(ipcGetMemHandle, cuIpcGetMemHandle, 4010, "")                              \
  X(ipcOpenMemHandle, cuIpcOpenMemHandle, 11000, "_v2")                        \
  X(ipcCloseMemHandle, cuIpcCloseMemHandle, 4010, "")                          \
  X(memGetAddressRange, cuMemGetAddressRange, 3020, "_v2")                     \
  X(memAlloc, cuMemAlloc, 3020, "_v2")                                         \
  X(memAllocManaged, cuMemAllocManaged, 6000, "")                              \
  X(memGetInfo, cuMemGetInfo, 3020, "_v2")                                     \
  X(memFree, cuMemFree, 3020, "_v2")                                           \
  X(memHostAlloc, cuMemHostAlloc, 2020, "")                                    \
  X(memFreeHost, cuMemFreeHost, 2000, "")                                      \
  X(memHostGetDevicePointer, cuMemHostGetDevicePointer, 3020, "_v2")           \
  X(memHostRegister, cuMemHostRegister, 6050, "_v2")                           \
  X(memHostUnregister, cuMemHostUnregister, 4000, "")                          \
  X(memcpyAsync, cuMemcpyAsync, 4000, "")                                      \
  X(memcpyHtoD, cuMemcpyHtoD, 3020, "_v2")                                     \
  X(memcpyDtoH, cuMemcpyDtoH, 3020, "_v2")                                     \
  X(memsetD8, cuMemsetD8, 3020, "_v2")                                         \
  X(memsetD8Async, cuMemsetD8Async, 3020, "")                                  \
  X(moduleLoadDataEx, cuModuleLoadDataEx, 2010, "")                            \
  X(moduleUnload, cuModuleUnload, 2000, "")                                    \
  X(moduleGetFunction, cuModuleGetFunction, 2000, "")                          \
  X(moduleGetGlobal, cuModuleGetGlobal, 3020, "_v2")                           \
  X(funcGetAttribute, cuFuncGetAttribute, 2020, "")                            \
  X(funcSetAttribute, cuFuncSetAttribute, 9000, "")                            \
  X(launchKernel, cuLaunchKernel, 4000, "")                                    \
  X(launchCooperative, cuLaunchCooperativeKernel, 9000, "")                    \
  X(occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050, "")          \
  X(streamCreate, cuStreamCreate, 2000, "")                                    \
  X(streamDestroy, cuStreamDestroy, 4000, "_v2")                               \
  X(streamGetFlags, cuStreamGetFlags, 5050, "")                                \
  X(streamQuery, cuStreamQuery, 2000, "")                                      \
  X(streamSynchronize, cuStreamSynchronize, 2000, "")                          \
  X(streamWaitEvent, cuStreamWaitEvent, 3020, "")                              \
  X(streamIsCapturing, cuStreamIsCapturing, 10000, "")                         \
  X(streamGetCaptureInfo, cuStreamGetCaptureInfo, 11030, "_v2")                \
  X(streamAddCallback, cuStreamAddCallback, 5000, "")                          \
  X(userObjectCreate, cuUserObjectCreate, 11030, "")                           \
  X(graphRetainUserObject, cuGraphRetainUserObject, 11030, "")                 \
  X(exchangeCaptureMode, cuThreadExchangeStreamCaptureMode, 10010, "")         \
  X(eventCreate, cuEventCreate, 2000, "")                                      \
  X(eventDestroy, cuEventDestroy, 4000, "_v2")                                 \
  X(eventRecord, cuEventRecord, 2000, "")                                      \
  X(eventQuery, cuEventQuery, 2000, "")                                        \
  X(eventSynchronize, cuEventSynchronize, 2000, "")                            \
  X(eventElapsedTime, cuEventElapsedTime, 2000, "")

namespace kjit::cuda {

/// "out of memory (CUDA_ERROR_OUT_OF_MEMORY, 2)".
std::string describe(CUresult result);

[[noreturn]] void throwDriverError(const char *function, CUresult result);

/// Throws `Error` for the failure of a call that meets the faults of kernels.
void checkWork(CUresult result);

inline constexpr DiagnosticName forkedAfterCuda = "forked-after-cuda"_diag;
/// Throws `Error` in a child that was forked after the driver was initialised.
void checkNotForked();

template <typename FunctionPointer>
struct EntryPoint;

/// A function of the driver. Calling it throws `Error` if it fails.
template <typename... Parameters>
struct EntryPoint<CUresult (*)(Parameters...)> {
  const char *name = nullptr;
  /// For clean-up, and for failures that deserve a message of their own.
  CUresult (*unchecked)(Parameters...) = nullptr;

  void operator()(Parameters... arguments) const {
    if (CUresult result = unchecked(arguments...); result != CUDA_SUCCESS)
      throwDriverError(name, result);
  }
};

struct Driver {
#define KJIT_DECLARE(member, function, version, suffix)                        \
  EntryPoint<PFN_##function##_v##version> member;
  KJIT_DRIVER_ENTRY_POINTS(KJIT_DECLARE)
#undef KJIT_DECLARE
  /// Null before CUDA 12.
  PFN_cuCtxGetId_v12000 ctxGetId = nullptr;

  /// Throws `Error` if `library` is missing or is no driver.
  explicit Driver(const std::string &library);
  /// libcuda.so.1, loaded at the first call but not initialised.
  static const Driver &get();

  CudaVersion version() const;
  /// Initialises the driver, and gives the GPU of the current context, or else
  /// the first. Throws `Error` if there is none.
  CUdevice currentGpu() const;
  std::string name(CUdevice gpu) const;
  int attribute(CUdevice gpu, CUdevice_attribute which) const;
  Arch capability(CUdevice gpu) const;
};

} // namespace kjit::cuda

#endif // KJIT_CUDA_DRIVER_H
