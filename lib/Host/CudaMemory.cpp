#include "CudaDevice.h"

using namespace kjit;

template <typename Release>
Buffer CudaDevice::adopt(CUresult result, const char *function, void *memory,
                         size_t bytes, Release release) {
  if (result == CUDA_ERROR_OUT_OF_MEMORY)
    throwOutOfMemory(bytes);
  if (result != CUDA_SUCCESS)
    cuda::throwDriverError(function, result);
  auto waitAndRelease = [&api = driver, release](void *owned) {
    // A kernel or a copy may still use it, and freeing does not promise to
    // wait.
    api.ctxSynchronize.unchecked();
    release(owned);
  };
  return {cudaContext->own(memory, waitAndRelease), bytes};
}

static void freeOnDevice(void *memory) {
  cuda::Driver::get().memFree(reinterpret_cast<CUdeviceptr>(memory));
}

Buffer CudaDevice::allocate(size_t bytes) {
  Scope scope(*cudaContext);
  CUdeviceptr address = 0;
  CUresult result =
      driver.memAlloc.unchecked(&address, std::max<size_t>(bytes, 1));
  return adopt(result, driver.memAlloc.name, reinterpret_cast<void *>(address),
               bytes, freeOnDevice);
}

Buffer CudaDevice::allocateManaged(size_t bytes, bool attachGlobally) {
  Scope scope(*cudaContext);
  CUdeviceptr address = 0;
  CUresult result = driver.memAllocManaged.unchecked(
      &address, std::max<size_t>(bytes, 1),
      attachGlobally ? CU_MEM_ATTACH_GLOBAL : CU_MEM_ATTACH_HOST);
  return adopt(result, driver.memAllocManaged.name,
               reinterpret_cast<void *>(address), bytes, freeOnDevice);
}

Buffer CudaDevice::allocatePinned(size_t bytes, PinOptions options) {
  Scope scope(*cudaContext);
  void *memory = nullptr;
  CUresult result = driver.memHostAlloc.unchecked(
      &memory, std::max<size_t>(bytes, 1),
      (options.mapped ? CU_MEMHOSTALLOC_DEVICEMAP : 0) |
          (options.portable ? CU_MEMHOSTALLOC_PORTABLE : 0) |
          (options.writeCombined ? CU_MEMHOSTALLOC_WRITECOMBINED : 0));
  return adopt(result, driver.memHostAlloc.name, memory, bytes,
               driver.memFreeHost);
}

Buffer CudaDevice::pin(std::span<std::byte> memory, PinOptions options) {
  if (memory.empty())
    return {};
  Scope scope(*cudaContext);
  CUresult result = driver.memHostRegister.unchecked(
      memory.data(), memory.size(),
      (options.mapped ? CU_MEMHOSTREGISTER_DEVICEMAP : 0) |
          (options.portable ? CU_MEMHOSTREGISTER_PORTABLE : 0));
  return adopt(result, driver.memHostRegister.name, memory.data(),
               memory.size(), driver.memHostUnregister);
}

DevicePointer CudaDevice::mappedAddress(const Buffer &pinned) {
  Scope scope(*cudaContext);
  CUdeviceptr address = 0;
  if (pinned.data())
    driver.memHostGetDevicePointer(&address,
                                   reinterpret_cast<void *>(pinned.data()), 0);
  return address;
}

MemoryInfo CudaDevice::memoryInfo() {
  Scope scope(*cudaContext);
  MemoryInfo info;
  driver.memGetInfo(&info.free, &info.total);
  return info;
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

void CudaDevice::writeAside(DevicePointer to, std::span<const std::byte> from) {
  Scope scope(*cudaContext);
  CudaContext::OutsideCapture outside(*cudaContext);
  driver.memcpyAsync(to, reinterpret_cast<CUdeviceptr>(from.data()),
                     from.size(), sideStream.get());
  driver.streamSynchronize(sideStream.get());
}

void CudaDevice::enqueueCopy(uint64_t to, uint64_t from, size_t bytes,
                             StreamHandle stream) {
  Scope scope(*cudaContext);
  if (bytes)
    cuda::checkWork(
        driver.memcpyAsync.unchecked(to, from, bytes, toDriver(stream)));
}

void CudaDevice::enqueueFill(DevicePointer to, uint8_t value, size_t bytes,
                             StreamHandle stream) {
  Scope scope(*cudaContext);
  if (bytes)
    driver.memsetD8Async(to, value, bytes, toDriver(stream));
}
