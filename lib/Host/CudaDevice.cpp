#include "CudaFunction.h"

#include "kjit/Support/Text.h"
#include "kjit/Target/Choice.h"

#include "llvm/ADT/StringRef.h"

using namespace kjit;

namespace {
class CudaDevice final : public DeviceBase {
public:
  CudaDevice();

  DeviceKind kind() const override { return DeviceKind::Cuda; }
  std::string name() const override;
  Target target() const override { return choice.target; }
  std::vector<std::string> targetReasons() const override {
    return choice.reasons;
  }

  Buffer allocate(size_t bytes) override;
  void fillWithZeros(DevicePointer to, size_t bytes) override;
  void copyToDevice(DevicePointer to, std::span<const std::byte> from) override;
  std::shared_ptr<Function> load(const Binary &binary,
                                 const KernelInfo &kernel) override;
  std::shared_ptr<Function> loadForeign(const std::string &code,
                                        const std::string &entry) override;
  double time(const std::function<void()> &work) override;
  void setHeapBytes(size_t bytes) override;

private:
  using Scope = CudaContext::Scope;

  void waitUntilIdle() override;
  void read(std::span<std::byte> to, DevicePointer from) override;

  size_t heapBytes() const;
  void sizeHeapOnce();
  std::shared_ptr<CUevent_st> makeEvent() const;

  std::shared_ptr<CudaContext> cudaContext = std::make_shared<CudaContext>();
  const cuda::Driver &driver = cudaContext->driver;
  TargetChoice choice;
  std::mutex heapMutex;
  std::atomic<bool> heapIsSized = false;
};
} // namespace

CudaDevice::CudaDevice()
    : choice(chooseTarget({.gpu = driver.capability(cudaContext->gpu),
                           .driver = driver.version()})) {
  // A failing thread writes straight to the host, so a wait needs no copy.
  Scope scope(*cudaContext);
  void *memory = nullptr;
  driver.memHostAlloc(&memory, sizeof(runtime::ErrorRecord),
                      CU_MEMHOSTALLOC_DEVICEMAP);
  auto hostRecord = cudaContext->own(
      static_cast<runtime::ErrorRecord *>(memory), driver.memFreeHost);
  CUdeviceptr onDevice = 0;
  driver.memHostGetDevicePointer(&onDevice, memory, 0);
  startRuntime(std::move(hostRecord), onDevice);
}

std::string CudaDevice::name() const {
  char text[256] = {};
  driver.deviceGetName(text, sizeof text - 1, cudaContext->gpu);
  return text;
}

Buffer CudaDevice::allocate(size_t bytes) {
  Scope scope(*cudaContext);
  CUdeviceptr address = 0;
  CUresult result =
      driver.memAlloc.unchecked(&address, std::max<size_t>(bytes, 1));
  if (result == CUDA_ERROR_OUT_OF_MEMORY)
    throwOutOfMemory(bytes);
  if (result != CUDA_SUCCESS)
    cuda::throwDriverError(driver.memAlloc.name, result);

  auto release = [&api = driver](void *memory) {
    // A kernel may still use it, and cuMemFree does not promise to wait.
    api.ctxSynchronize.unchecked();
    api.memFree(reinterpret_cast<CUdeviceptr>(memory));
  };
  return {cudaContext->own(reinterpret_cast<void *>(address), release), bytes};
}

void CudaDevice::fillWithZeros(DevicePointer to, size_t bytes) {
  Scope scope(*cudaContext);
  if (bytes)
    driver.memsetD8(to, 0, bytes);
}

void CudaDevice::copyToDevice(DevicePointer to,
                              std::span<const std::byte> from) {
  Scope scope(*cudaContext);
  if (!from.empty())
    driver.memcpyHtoD(to, from.data(), from.size());
}

void CudaDevice::read(std::span<std::byte> to, DevicePointer from) {
  Scope scope(*cudaContext);
  if (!to.empty())
    driver.memcpyDtoH(to.data(), from, to.size());
}

void CudaDevice::waitUntilIdle() {
  Scope scope(*cudaContext);
  CUresult result = driver.ctxSynchronize.unchecked();
  if (result != CUDA_SUCCESS)
    throw Error("gpu-fault"_diag,
                concat("work on the GPU failed: ", cuda::describe(result),
                       result == CUDA_ERROR_ILLEGAL_ADDRESS
                           ? "; look for an index that is out of bounds"
                           : ""));
}

std::shared_ptr<Function> CudaDevice::load(const Binary &binary,
                                           const KernelInfo &kernel) {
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

std::shared_ptr<CUevent_st> CudaDevice::makeEvent() const {
  CUevent event = nullptr;
  driver.eventCreate(&event, CU_EVENT_DEFAULT);
  return cudaContext->own(event, driver.eventDestroy);
}

double CudaDevice::time(const std::function<void()> &work) {
  Scope scope(*cudaContext);
  std::shared_ptr<CUevent_st> start = makeEvent();
  std::shared_ptr<CUevent_st> stop = makeEvent();
  driver.eventRecord(start.get(), nullptr);
  work();
  driver.eventRecord(stop.get(), nullptr);
  synchronize();
  float milliseconds = 0;
  driver.eventElapsedTime(&milliseconds, start.get(), stop.get());
  return milliseconds / 1000.0;
}

std::shared_ptr<Device> kjit::openCudaDevice() {
  return std::make_shared<CudaDevice>();
}
