#include "CudaDevice.h"

#include "CudaFunction.h"

#include "kjit/Support/Text.h"

#include "llvm/ADT/StringRef.h"

using namespace kjit;

CudaDevice::CudaDevice(std::shared_ptr<CudaContext> context)
    : cudaContext(std::move(context)),
      choice(chooseTarget({.gpu = driver.capability(cudaContext->gpu),
                           .driver = driver.version()})) {
  Scope scope(*cudaContext);
  CudaContext::OutsideCapture outside(*cudaContext);
  sideStream = makeStream(CU_STREAM_NON_BLOCKING);
  startMemory();

  // A failing thread writes straight to the host, so a wait needs no copy.
  void *memory = nullptr;
  driver.memHostAlloc(&memory, sizeof(runtime::ErrorRecord),
                      CU_MEMHOSTALLOC_DEVICEMAP);
  auto hostRecord = cudaContext->own(
      static_cast<runtime::ErrorRecord *>(memory), driver.memFreeHost);
  CUdeviceptr onDevice = 0;
  driver.memHostGetDevicePointer(&onDevice, memory, 0);
  startRuntime(std::move(hostRecord), onDevice);
}

std::shared_ptr<Function> CudaDevice::load(const Binary &binary,
                                           const KernelInfo &kernel) {
  Scope scope(*cudaContext);
  CudaContext::OutsideCapture outside(*cudaContext);
  // NVIDIA's manuals differ on whether the first load or the first launch that
  // uses malloc fixes the heap's size. Before the load satisfies both.
  if (binary.usesHeap)
    sizeHeapOnce();
  return std::make_shared<CudaFunction>(shared_from_this(), cudaContext, binary,
                                        kernel);
}

std::shared_ptr<Function> CudaDevice::loadForeign(const std::string &code,
                                                  const std::string &entry) {
  // It may allocate, and would then fix the heap's size for our kernels too.
  return load({.code = code, .usesHeap = true},
              {.name = entry, .entry = entry});
}

size_t CudaDevice::heapBytes() const {
  Scope scope(*cudaContext);
  size_t bytes = 0;
  driver.ctxGetLimit(&bytes, CU_LIMIT_MALLOC_HEAP_SIZE);
  return bytes;
}

void CudaDevice::setHeapBytes(size_t bytes) {
  Scope scope(*cudaContext);
  if (bytes != heapBytes()) {
    CUresult result =
        driver.ctxSetLimit.unchecked(CU_LIMIT_MALLOC_HEAP_SIZE, bytes);
    if (result != CUDA_SUCCESS)
      throw Error("heap-size"_diag,
                  concat("cannot give the GPU's heap ", bytes,
                         " bytes: ", cuda::describe(result),
                         "; it must fit the GPU, and be set before any kernel "
                         "allocates"));
  }
  heapIsSized = true;
}

void CudaDevice::sizeHeapOnce() {
  std::scoped_lock lock(heapMutex);
  if (heapIsSized)
    return;
  if (llvm::StringRef text = std::getenv("KJIT_HEAP_BYTES"); !text.empty()) {
    size_t bytes = 0;
    if (text.getAsInteger(10, bytes) || bytes == 0)
      throw Error("heap-size"_diag,
                  concat("KJIT_HEAP_BYTES is '", text.str(),
                         "', but it must be a positive number of bytes"));
    setHeapBytes(bytes);
    return;
  }

  // The driver's 8 MiB is 30 bytes for each thread that a large GPU holds.
  constexpr size_t bytesPerThread = 2048;
  constexpr size_t atLeast = size_t(256) << 20;
  size_t threads =
      size_t(cudaContext->attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)) *
      cudaContext->attribute(
          CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  size_t bytes = std::max(threads * bytesPerThread, atLeast);
  Scope scope(*cudaContext);
  // If the context's heap is in use already, it has to do as it is.
  if (heapBytes() < bytes)
    driver.ctxSetLimit.unchecked(CU_LIMIT_MALLOC_HEAP_SIZE, bytes);
  heapIsSized = true;
}

std::shared_ptr<Device> kjit::openCudaDevice() {
  return std::make_shared<CudaDevice>(std::make_shared<CudaContext>());
}

std::shared_ptr<Device> kjit::openCudaContext(uintptr_t context) {
  PushedContext pushed(context);
  return openCudaDevice();
}
