#ifndef KJIT_LIB_HOST_CUDA_CUDASTREAMS_H
#define KJIT_LIB_HOST_CUDA_CUDASTREAMS_H

#include "Core/StreamsBase.h"
#include "StagedCopies.h"

namespace kjit {

class CudaStreams final : public StreamsBase {
public:
  CudaStreams(DeviceBase &device, std::shared_ptr<CudaContext> context)
      : StreamsBase(device), cudaContext(std::move(context)) {}

  void enqueueCopy(uint64_t to, uint64_t from, size_t bytes,
                   StreamHandle stream) override;
  void enqueueFill(DevicePointer to, uint8_t value, size_t bytes,
                   StreamHandle stream) override;
  void addCallback(StreamHandle stream,
                   const std::function<void(int)> &callback) override {
    cudaContext->addCallback(stream, callback);
  }
  void order(StreamHandle first, StreamHandle then) override;

  bool isDone(StreamHandle stream) override;
  bool isKnownIdle() override;
  void finishCopies(StreamHandle stream) override;
  bool isBlocking(StreamHandle stream) override;
  void waitFor(StreamHandle stream) override;

  uint64_t captureOf(StreamHandle stream) override;
  bool isCaptureUnderway() override;
  void keepForGraph(StreamHandle stream,
                    const std::shared_ptr<const void> &object) override;

  StagedCopies &stagedCopies() { return staged; }

private:
  using Scope = CudaContext::Scope;

  Stream createPlainStream() override;
  std::unique_ptr<Event> createPlainEvent(bool timed) override;

  std::shared_ptr<CudaContext> cudaContext;
  const cuda::Driver &driver = cudaContext->driver;
  StagedCopies staged{*cudaContext};
};

std::shared_ptr<CUstream_st> makeCudaStream(const CudaContext &context,
                                            unsigned flags);
/// It knows nothing of errors, and does not keep the device alive.
std::unique_ptr<Event> makeCudaEvent(const CudaContext &context, bool timed);

} // namespace kjit

#endif // KJIT_LIB_HOST_CUDA_CUDASTREAMS_H
