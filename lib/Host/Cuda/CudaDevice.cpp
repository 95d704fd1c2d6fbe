#include "CudaDevice.h"

#include "CudaStack.h"

#include "kjit/Host/Cuda/Open.h"

using namespace kjit;

CudaDevice::CudaDevice(std::shared_ptr<CudaContext> context)
    : cudaContext(std::move(context)) {
  const cuda::Driver &driver = cudaContext->driver;
  CudaContext::Scope scope(*cudaContext);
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

double CudaDevice::time(const std::function<void()> &work) {
  CudaContext::Scope scope(*cudaContext);
  std::unique_ptr<Event> start = cudaStreams.createEvent(/*timed=*/true);
  std::unique_ptr<Event> stop = cudaStreams.createEvent(/*timed=*/true);
  start->record(0);
  work();
  stop->record(0);
  synchronize();
  return start->secondsUntil(*stop);
}

std::shared_ptr<Device> kjit::openCudaDevice() {
  return std::make_shared<CudaDevice>(std::make_shared<CudaContext>());
}

std::shared_ptr<Device> kjit::openCudaContext(uintptr_t context) {
  PushedContext pushed(context);
  return openCudaDevice();
}
