#ifndef KJIT_LIB_HOST_CUDA_CUDASHARING_H
#define KJIT_LIB_HOST_CUDA_CUDASHARING_H

#include "CudaContext.h"

#include "kjit/Host/Core/MemorySharing.h"

namespace kjit {

class CudaSharing final : public MemorySharing {
public:
  explicit CudaSharing(std::shared_ptr<CudaContext> context)
      : cudaContext(std::move(context)) {}

  void enablePeerAccess(Device &peer) override;
  AddressRange allocationAround(DevicePointer address) override;
  IpcHandle exportMemory(DevicePointer address) override;
  Buffer importMemory(const IpcHandle &handle, size_t bytes) override;

private:
  using Scope = CudaContext::Scope;

  std::shared_ptr<CudaContext> cudaContext;
  const cuda::Driver &driver = cudaContext->driver;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CUDA_CUDASHARING_H
