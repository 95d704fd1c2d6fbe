#include "CudaDevice.h"

#include "CudaFunction.h"
#include "CudaStack.h"

#include "kjit/Compiler/Build.h"
#include "kjit/Cuda/Machine.h"

using namespace kjit;

CudaDevice::CudaDevice(std::shared_ptr<CudaContext> context)
    : cudaContext(std::move(context)),
      request(cuda::requestForGpu(driver.capability(cudaContext->gpu),
                                  driver.version())),
      choice(chooseTarget(request)) {
  Scope scope(*cudaContext);
  sideStream = makeStream(CU_STREAM_NON_BLOCKING);
  startMemory();
  setStackSizeFromEnvironment(driver);

  // A failing thread writes straight to the host, so a wait needs no copy.
  void *memory = nullptr;
  driver.memHostAlloc(&memory, sizeof(runtime::ErrorBoard),
                      CU_MEMHOSTALLOC_DEVICEMAP);
  auto board = cudaContext->own(static_cast<runtime::ErrorBoard *>(memory),
                                driver.memFreeHost);
  CUdeviceptr onDevice = 0;
  driver.memHostGetDevicePointer(&onDevice, memory, 0);
  startRuntime(std::move(board), onDevice);
}

std::shared_ptr<Function> CudaDevice::load(const Binary &binary,
                                           const KernelInfo &kernel) {
  return load(binary, kernel, {});
}

std::shared_ptr<Function> CudaDevice::compileAndLoad(const Specialization &code,
                                                     const KernelInfo &kernel,
                                                     LaunchFacts facts) {
  Scope scope(*cudaContext);
  facts.ownLaunch = true;
  return load(buildForGpu(code, request, {facts}).binary, kernel,
              code.linking().inputs);
}

std::shared_ptr<Function> CudaDevice::load(const Binary &binary,
                                           const KernelInfo &kernel,
                                           const LinkInputs &links) {
  Scope scope(*cudaContext);
  return cudaContext->ownUntilIdle(std::make_shared<CudaFunction>(
      shared_from_this(), cudaContext, binary, kernel, links));
}

std::shared_ptr<Function> CudaDevice::loadForeign(const std::string &code,
                                                  const std::string &entry) {
  return load({.code = code}, {.name = entry, .entry = entry});
}

std::shared_ptr<Device> kjit::openCudaDevice() {
  return std::make_shared<CudaDevice>(std::make_shared<CudaContext>());
}

std::shared_ptr<Device> kjit::openCudaContext(uintptr_t context) {
  PushedContext pushed(context);
  return openCudaDevice();
}
