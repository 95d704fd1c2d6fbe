#ifndef KJIT_LIB_HOST_CUDA_CUDADEVICE_H
#define KJIT_LIB_HOST_CUDA_CUDADEVICE_H

#include "Core/DeviceBase.h"
#include "CudaContext.h"

#include "kjit/Compiler/Specialization.h"
#include "kjit/Target/Choice.h"

namespace kjit {

class CudaDevice final : public DeviceBase {
public:
  explicit CudaDevice(std::shared_ptr<CudaContext> context);

  DeviceKind kind() const override { return DeviceKind::Cuda; }
  std::string name() const override { return driver.name(cudaContext->gpu); }
  Target target() const override { return choice.target; }
  std::vector<std::string> targetReasons() const override {
    return choice.reasons;
  }
  uintptr_t contextHandle() const override {
    return reinterpret_cast<uintptr_t>(cudaContext->get());
  }

  int ordinal() const override { return cudaContext->gpu; }
  bool isLost() const override { return cudaContext->isLost(); }
  bool isOnlyGpu() const { return !hasPeers; }
  bool isPrimary() const { return cudaContext->isPrimary(); }

  std::shared_ptr<Function> load(const Binary &binary,
                                 const KernelInfo &kernel) override;
  /// Compiles one kernel of `code`, links it if need be, and loads it.
  std::shared_ptr<Function> compileAndLoad(const Specialization &code,
                                           const KernelInfo &kernel,
                                           LaunchFacts facts);
  std::shared_ptr<Function> loadForeign(const std::string &code,
                                        const std::string &entry) override;

  // In CudaMemory.cpp.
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
  MemoryInfo memoryInfo() override;
  bool mayReach(DevicePointer address) const override { return true; }
  std::optional<int> otherGpuOf(DevicePointer address) const override;
  /// Where kernels find a byte of the host, or 0 unless it is mapped or
  /// managed.
  DevicePointer addressForKernels(uint64_t onHost) const;
  void enablePeerAccess(Device &peer) override;
  void fillWithZeros(DevicePointer to, size_t bytes) override;
  void copyToDevice(DevicePointer to, std::span<const std::byte> from) override;
  void enqueueCopy(uint64_t to, uint64_t from, size_t bytes,
                   StreamHandle stream) override;
  void enqueueFill(DevicePointer to, uint8_t value, size_t bytes,
                   StreamHandle stream) override;

  // In CudaIpc.cpp.
  AddressRange allocationAround(DevicePointer address) override;
  IpcHandle exportMemory(DevicePointer address) override;
  Buffer importMemory(const IpcHandle &handle, size_t bytes) override;

  // In CudaStreams.cpp.
  std::shared_ptr<MemoryResource>
  createPool(std::shared_ptr<MemoryResource> upstream) const override;
  bool isKnownIdle() override;
  bool isDone(StreamHandle stream) override;
  bool isCapturing(StreamHandle stream) override {
    return captureOf(stream) != 0;
  }
  uint64_t captureOf(StreamHandle stream) override;
  bool isCaptureUnderway() override;
  void keepForGraph(StreamHandle stream,
                    const std::shared_ptr<const void> &object) override;
  void addCallback(StreamHandle stream,
                   const std::function<void(int)> &callback) override {
    cudaContext->addCallback(stream, callback);
  }
  void order(StreamHandle first, StreamHandle then) override;
  double time(const std::function<void()> &work) override;

private:
  using Scope = CudaContext::Scope;

  std::shared_ptr<Function> load(const Binary &binary, const KernelInfo &kernel,
                                 const LinkInputs &links);
  size_t residentThreads() const override {
    return cudaContext->residentThreads();
  }
  Stream createPlainStream() override;
  std::unique_ptr<Event> createPlainEvent(bool timed) override;
  bool isBlocking(StreamHandle stream) override;
  void waitUntilIdle() override;
  void waitFor(StreamHandle stream) override;
  void read(std::span<std::byte> to, DevicePointer from) override;
  void writeAside(DevicePointer to, std::span<const std::byte> from) override;

  /// Owns memory that any of the device's work may use.
  template <typename Release>
  std::shared_ptr<void> ownUntilIdle(void *memory,
                                     const Release &release) const {
    return cudaContext->ownUntilIdle(cudaContext->own(memory, release));
  }
  void startMemory();
  /// Owns the result of an allocation, which `release` frees.
  template <typename Release>
  Buffer adopt(CUresult result, const char *function, void *memory,
               size_t bytes, const Release &release);
  std::shared_ptr<CUstream_st> makeStream(unsigned flags) const;

  std::shared_ptr<CudaContext> cudaContext;
  const cuda::Driver &driver = cudaContext->driver;
  TargetRequest request;
  TargetChoice choice;
  bool hasPeers = false;
  /// For `writeAside` and `allocate`. No other stream waits for it, nor it for
  /// them.
  std::shared_ptr<CUstream_st> sideStream;
};

inline CUstream toDriver(StreamHandle stream) {
  return reinterpret_cast<CUstream>(stream);
}

} // namespace kjit

#endif // KJIT_LIB_HOST_CUDA_CUDADEVICE_H
