#include "kjit/Cuda/Driver.h"

#include "kjit/Cuda/SharedLibrary.h"
#include "kjit/Support/Text.h"
#include "kjit/Target/Tables.h"

using namespace kjit;
using namespace kjit::cuda;

std::string cuda::describe(CUresult result) {
  const Driver &driver = Driver::get();
  const char *name = nullptr;
  const char *text = nullptr;
  if (driver.getErrorName.unchecked(result, &name) != CUDA_SUCCESS ||
      driver.getErrorString.unchecked(result, &text) != CUDA_SUCCESS)
    return concat("error ", int(result));
  return concat(text, " (", name, ")");
}

void cuda::throwDriverError(const char *function, CUresult result) {
  throw Error("driver-call-failed"_diag,
              concat(function, " failed: ", describe(result)));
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
  if (CUresult result = init.unchecked(0); result != CUDA_SUCCESS)
    throw Error("no-gpu"_diag, "the driver offers no GPU: " + describe(result));
  CUcontext context = nullptr;
  ctxGetCurrent(&context);
  CUdevice gpu = 0;
  if (context)
    ctxGetDevice(&gpu);
  else
    deviceGet(&gpu, 0);
  return gpu;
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
