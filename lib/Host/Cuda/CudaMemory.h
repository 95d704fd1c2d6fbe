#ifndef KJIT_LIB_HOST_CUDA_CUDAMEMORY_H
#define KJIT_LIB_HOST_CUDA_CUDAMEMORY_H

#include "Core/MemoryBase.h"
#include "CudaStreams.h"

namespace kjit {

class CudaMemory final : public MemoryBase {
public:
  CudaMemory(DeviceBase &device, std::shared_ptr<CudaContext> context,
             CudaStreams &streams);

  std::shared_ptr<MemoryResource>
  createPool(std::shared_ptr<MemoryResource> upstream) const override;

  Buffer allocate(size_t bytes) override;
  Buffer allocateOn(StreamHandle stream, size_t bytes) override;
  Buffer allocatePinned(size_t bytes, PinOptions options) override;
  Buffer allocateManaged(size_t bytes, bool attachGlobally) override;
  Buffer pin(std::span<std::byte> memory, PinOptions options) override;
  DevicePointer mappedAddress(const Buffer &pinned) override;

  void retire(std::shared_ptr<const void> object) override {
    cudaContext->retire(std::move(object));
  }
  void releaseRetired(const std::function<void()> &retireMore) override {
    CudaContext::releaseRetired(retireMore);
  }

  MemoryInfo info() override;
  bool mayReach(DevicePointer address) const override { return true; }
  DevicePointer addressForKernels(uint64_t onHost) const override;
  bool hasOtherGpus() const override { return hasPeers; }
  std::optional<int> otherGpuOf(DevicePointer address) const override;

  void fillWithZeros(DevicePointer to, size_t bytes) override;
  void copyToDevice(DevicePointer to, std::span<const std::byte> from) override;
  void writeAside(DevicePointer to, std::span<const std::byte> from) override;
  void read(std::span<std::byte> to, DevicePointer from) override;

private:
  using Scope = CudaContext::Scope;

  /// Owns the result of an allocation, which `release` frees.
  template <typename Release>
  Buffer adopt(CUresult result, const char *function, void *memory,
               size_t bytes, const Release &release);

  std::shared_ptr<CudaContext> cudaContext;
  const cuda::Driver &driver = cudaContext->driver;
  CudaStreams &streams;
  /// For `writeAside` and `allocate`. No other stream waits for it, nor it for
  /// them.
  std::shared_ptr<CUstream_st> sideStream;
  bool hasPeers = false;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CUDA_CUDAMEMORY_H
