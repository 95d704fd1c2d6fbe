#include "kjit/Cuda/Driver.h"

#include "kjit/Cuda/SharedLibrary.h"
#include "kjit/Support/Text.h"
#include "kjit/Target/Tables.h"

#include <atomic>
#include <pthread.h>

using namespace kjit;
using namespace kjit::cuda;

std::string cuda::describe(CUresult result) {
  const Driver &driver = Driver::get();
  const char *name = nullptr;
  const char *text = nullptr;
  if (driver.getErrorName.unchecked(result, &name) != CUDA_SUCCESS ||
      driver.getErrorString.unchecked(result, &text) != CUDA_SUCCESS)
    return concat("error ", int(result));
  return concat(text, " (", name, ", ", int(result), ")");
}

void cuda::throwDriverError(const char *function, CUresult result) {
  throw Error("driver-call-failed"_diag,
              concat(function, " failed: ", describe(result)));
}

void cuda::checkWork(CUresult result) {
  if (result != CUDA_SUCCESS)
    throw Error("gpu-fault"_diag,
                concat("work on the GPU failed: ", describe(result),
                       result == CUDA_ERROR_ILLEGAL_ADDRESS
                           ? "; look for an index that is out of bounds"
                           : ""));
}

static std::atomic<bool> isForkedChild = false;

[[noreturn]] static void throwForked() {
  throw Error(forkedAfterCuda,
              "CUDA initialized before forking, so this process "
              "cannot use the GPU; start it with the 'spawn' method instead");
}

void cuda::checkNotForked() {
  if (isForkedChild)
    throwForked();
}

Driver::Driver(const std::string &library) {
  SharedLibrary loaded(
      library, "no-driver"_diag,
      concat("a GPU needs NVIDIA's driver for CUDA ", oldestCuda, " or newer"));
#define KJIT_LOAD(member, function, version, suffix)                           \
  member = {#function,                                                         \
            loaded.get<PFN_##function##_v##version>(#function suffix)};
  KJIT_DRIVER_ENTRY_POINTS(KJIT_LOAD)
#undef KJIT_LOAD
  ctxGetId = loaded.find<PFN_cuCtxGetId_v12000>("cuCtxGetId");
}

const Driver &Driver::get() {
  static const Driver driver("libcuda.so.1");
  return driver;
}

CudaVersion Driver::version() const {
  int number = 0;
  driverGetVersion(&number);
  return {unsigned(number / 1000), unsigned(number % 1000 / 10)};
}

CUdevice Driver::currentGpu() const {
  checkNotForked();
  CUresult result = init.unchecked(0);
  // The driver's answer where another library initialised it before a fork.
  if (result == CUDA_ERROR_NOT_INITIALIZED)
    throwForked();
  if (result != CUDA_SUCCESS)
    throw Error("no-gpu"_diag, "the driver offers no GPU: " + describe(result));
  [[maybe_unused]] static int watching =
      pthread_atfork(nullptr, nullptr, [] { isForkedChild = true; });

  CUcontext context = nullptr;
  ctxGetCurrent(&context);
  CUdevice gpu = 0;
  if (context)
    ctxGetDevice(&gpu);
  else
    deviceGet(&gpu, 0);
  return gpu;
}

std::string Driver::name(CUdevice gpu) const {
  char text[256] = {};
  deviceGetName(text, sizeof text - 1, gpu);
  return text;
}

int Driver::attribute(CUdevice gpu, CUdevice_attribute which) const {
  int value = 0;
  deviceGetAttribute(&value, which, gpu);
  return value;
}

Arch Driver::capability(CUdevice gpu) const {
  int major = attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  int minor = attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  return {unsigned(major * 10 + minor)};
}
