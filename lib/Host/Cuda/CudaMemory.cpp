#include "CudaMemory.h"

#include "Core/Pool.h"

#include "kjit/Support/Settings.h"

using namespace kjit;

namespace {
class DriverResource final : public MemoryResource {
public:
  explicit DriverResource(std::shared_ptr<CudaContext> context)
      : context(std::move(context)) {}

  DevicePointer allocate(size_t bytes, StreamHandle stream) override {
    CudaContext::Scope scope(*context);
    CUdeviceptr address = 0;
    CUresult result = driver.memAlloc.unchecked(&address, bytes);
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_OUT_OF_MEMORY)
      cuda::throwDriverError(driver.memAlloc.name, result);
    return result == CUDA_SUCCESS ? address : 0;
  }

  void deallocate(DevicePointer address, size_t bytes,
                  StreamHandle stream) noexcept override {
    // The driver waits for all work that may use the memory.
    std::shared_ptr<void> memory = context->own(
        reinterpret_cast<void *>(address),
        [&api = driver, address](void *) { api.memFree(address); });
    if (context->isAnyStreamCapturing())
      CudaContext::putOff(context, std::move(memory));
  }

  bool isSynchronous() const override { return true; }

private:
  std::shared_ptr<CudaContext> context;
  const cuda::Driver &driver = context->driver;
};
} // namespace

CudaMemory::CudaMemory(DeviceBase &device, std::shared_ptr<CudaContext> context,
                       CudaStreams &streams)
    : MemoryBase(device), cudaContext(std::move(context)), streams(streams),
      sideStream(makeCudaStream(*cudaContext, CU_STREAM_NON_BLOCKING)) {
  int gpus = 0;
  driver.deviceGetCount(&gpus);
  hasPeers = gpus > 1;
  startResources(std::make_shared<DriverResource>(cudaContext),
                 settings::pool.isOn());
}

std::shared_ptr<MemoryResource>
CudaMemory::createPool(std::shared_ptr<MemoryResource> upstream) const {
  return makePool(std::move(upstream), [context = cudaContext] {
    return makeCudaEvent(*context, /*timed=*/false);
  });
}

template <typename Release>
Buffer CudaMemory::adopt(CUresult result, const char *function, void *memory,
                         size_t bytes, const Release &release) {
  if (result == CUDA_ERROR_OUT_OF_MEMORY)
    throwOutOfMemory(bytes);
  if (result != CUDA_SUCCESS)
    cuda::throwDriverError(function, result);
  return {cudaContext->ownUntilIdle(memory, release), bytes};
}

Buffer CudaMemory::allocate(size_t bytes) {
  Scope scope(*cudaContext);
  std::shared_ptr<MemoryResource> source = resource();
  Stream side(sideStream);
  size_t size = std::max<size_t>(bytes, 1);
  DevicePointer address = takeFrom(*source, size, side.handle());
  std::shared_ptr<void> memory =
      cudaContext->ownUntilIdle(reinterpret_cast<void *>(address), [=](void *) {
        source->deallocate(address, size, side.handle());
      });
  streams.waitFor(side.handle());
  return {std::move(memory), bytes};
}

Buffer CudaMemory::allocateOn(StreamHandle stream, size_t bytes) {
  Scope scope(*cudaContext);
  if (streams.isCapturing(stream))
    throw Error("allocation-in-capture"_diag,
                "a graph cannot capture an allocation; make it beforehand");
  std::shared_ptr<MemoryResource> source = resource();
  size_t size = std::max<size_t>(bytes, 1);
  DevicePointer address = takeFrom(*source, size, stream);
  auto free = [=, context = cudaContext,
               side = Stream(sideStream)](void *owned) {
    bool isCapturing = false;
    context->releaseWith(
        [&] { isCapturing = context->captures.of(toDriver(stream)); });
    if (!isCapturing && !context->isAnyStreamCapturing())
      return context->releaseWith(
          [&] { source->deallocate(address, size, stream); });
    // The stream may be gone by the time that this is released.
    CudaContext::putOff(context, context->own(owned, [=](void *) {
      source->deallocate(address, size, side.handle());
    }));
  };
  return {{reinterpret_cast<void *>(address), free}, bytes};
}

Buffer CudaMemory::allocateManaged(size_t bytes, bool attachGlobally) {
  Scope scope(*cudaContext);
  CUdeviceptr address = 0;
  CUresult result = driver.memAllocManaged.unchecked(
      &address, std::max<size_t>(bytes, 1),
      attachGlobally ? CU_MEM_ATTACH_GLOBAL : CU_MEM_ATTACH_HOST);
  return adopt(result, driver.memAllocManaged.name,
               reinterpret_cast<void *>(address), bytes,
               [&api = driver, address](void *) { api.memFree(address); });
}

Buffer CudaMemory::allocatePinned(size_t bytes, PinOptions options) {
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

Buffer CudaMemory::pin(std::span<std::byte> memory, PinOptions options) {
  if (memory.empty())
    return {};
  Scope scope(*cudaContext);
  CUresult result = driver.memHostRegister.unchecked(
      memory.data(), memory.size(),
      (options.mapped ? CU_MEMHOSTREGISTER_DEVICEMAP : 0) |
          (options.portable ? CU_MEMHOSTREGISTER_PORTABLE : 0));
  return adopt(result, driver.memHostRegister.name, memory.data(),
               memory.size(),
               [&api = driver, owner = options.owner](void *pinned) {
                 api.memHostUnregister(pinned);
               });
}

DevicePointer CudaMemory::mappedAddress(const Buffer &pinned) {
  Scope scope(*cudaContext);
  CUdeviceptr address = 0;
  if (pinned.data())
    driver.memHostGetDevicePointer(&address,
                                   reinterpret_cast<void *>(pinned.data()), 0);
  return address;
}

MemoryInfo CudaMemory::info() {
  Scope scope(*cudaContext);
  MemoryInfo result;
  driver.memGetInfo(&result.free, &result.total);
  return result;
}

DevicePointer CudaMemory::addressForKernels(uint64_t onHost) const {
  Scope scope(*cudaContext);
  // Unlike the call for one attribute, this takes memory that CUDA never saw.
  CUpointer_attribute which = CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
  CUdeviceptr address = 0;
  void *result = &address;
  driver.pointerGetAttributes(1, &which, &result, onHost);
  return address;
}

std::optional<int> CudaMemory::otherGpuOf(DevicePointer address) const {
  if (!hasPeers)
    return std::nullopt;
  Scope scope(*cudaContext);
  unsigned type = 0;
  int gpu = 0;
  CUdeviceptr usable = 0;
  CUpointer_attribute which[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                 CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
  void *results[] = {&type, &gpu, &usable};
  driver.pointerGetAttributes(std::size(which), which, results, address);
  if (type != CU_MEMORYTYPE_DEVICE || gpu == cudaContext->gpu || usable)
    return std::nullopt;
  return gpu;
}

void CudaMemory::fillWithZeros(DevicePointer to, size_t bytes) {
  Scope scope(*cudaContext);
  if (bytes)
    driver.memsetD8(to, 0, bytes);
}

void CudaMemory::copyToDevice(DevicePointer to,
                              std::span<const std::byte> from) {
  Scope scope(*cudaContext);
  if (!from.empty() &&
      !streams.stagedCopies().tryCopy(
          to, reinterpret_cast<uint64_t>(from.data()), from.size(), 0))
    driver.memcpyHtoD(to, from.data(), from.size());
}

void CudaMemory::read(std::span<std::byte> to, DevicePointer from) {
  Scope scope(*cudaContext);
  if (!to.empty() &&
      !streams.stagedCopies().tryCopy(reinterpret_cast<uint64_t>(to.data()),
                                      from, to.size(), 0))
    driver.memcpyDtoH(to.data(), from, to.size());
}

void CudaMemory::writeAside(DevicePointer to, std::span<const std::byte> from) {
  Scope scope(*cudaContext);
  driver.memcpyAsync(to, reinterpret_cast<CUdeviceptr>(from.data()),
                     from.size(), sideStream.get());
  driver.streamSynchronize(sideStream.get());
}
