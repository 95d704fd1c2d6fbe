#ifndef KJIT_LIB_HOST_CUDA_CUDADEVICE_H
#define KJIT_LIB_HOST_CUDA_CUDADEVICE_H

#include "Core/DeviceBase.h"
#include "CudaLoader.h"
#include "CudaMemory.h"
#include "CudaSharing.h"
#include "CudaStreams.h"

namespace kjit {

class CudaDevice final : public DeviceBase {
public:
  explicit CudaDevice(std::shared_ptr<CudaContext> context);

  DeviceKind kind() const override { return DeviceKind::Cuda; }
  std::string name() const override {
    return cudaContext->driver.name(cudaContext->gpu);
  }
  uintptr_t contextHandle() const override {
    return reinterpret_cast<uintptr_t>(cudaContext->get());
  }
  int ordinal() const override { return cudaContext->gpu; }
  bool isLost() const override { return cudaContext->isLost(); }
  bool isPrimary() const { return cudaContext->isPrimary(); }

  MemoryBase &memory() override { return cudaMemory; }
  StreamsBase &streams() override { return cudaStreams; }
  Loader &loader() override { return cudaLoader; }
  MemorySharing &sharing() override { return cudaSharing; }

  void waitUntilIdle() override { cudaContext->waitUntilIdle(); }
  double time(const std::function<void()> &work) override;

private:
  size_t residentThreads() const override {
    return cudaContext->residentThreads();
  }

  std::shared_ptr<CudaContext> cudaContext;
  CudaLoader cudaLoader{*this, cudaContext};
  CudaStreams cudaStreams{*this, cudaContext};
  CudaMemory cudaMemory{*this, cudaContext, cudaStreams};
  CudaSharing cudaSharing{cudaContext};
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CUDA_CUDADEVICE_H
