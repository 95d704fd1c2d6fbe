#include "CudaDevice.h"

#include "kjit/Host/Cuda/Open.h"

#include <cstring>

using namespace kjit;

namespace {
class CudaDeviceSet final : public DeviceSet {
public:
  CudaDeviceSet() {
    driver.currentGpu();
    int gpus = 0;
    driver.deviceGetCount(&gpus);
    primaries.resize(gpus);
  }

  DeviceKind kind() const override { return DeviceKind::Cuda; }
  int count() const override { return int(primaries.size()); }

  DeviceIdentity identity(int ordinal) override {
    DeviceIdentity result{driver.name(gpuAt(ordinal))};
    CUuuid uuid{};
    driver.deviceGetUuid(&uuid, gpuAt(ordinal));
    std::memcpy(result.uuid.data(), uuid.bytes, result.uuid.size());
    return result;
  }

  std::optional<int> attribute(int ordinal, int which) const override {
    int value = 0;
    CUresult result = driver.deviceGetAttribute.unchecked(
        &value, CUdevice_attribute(which), gpuAt(ordinal));
    if (result == CUDA_ERROR_INVALID_VALUE)
      return std::nullopt;
    if (result != CUDA_SUCCESS)
      cuda::throwDriverError(driver.deviceGetAttribute.name, result);
    return value;
  }

  bool canAccessPeer(int ordinal, int peer) const override {
    int can = 0;
    driver.deviceCanAccessPeer(&can, gpuAt(ordinal), gpuAt(peer));
    return can;
  }

  std::shared_ptr<Device> open(int ordinal) override {
    checkOrdinal(ordinal);
    std::scoped_lock lock(mutex);
    if (primaries[ordinal] && !primaries[ordinal]->isLost())
      return primaries[ordinal];
    return add(std::make_shared<CudaContext>(gpuAt(ordinal)));
  }

  std::shared_ptr<Device> adopt(uintptr_t context) override {
    PushedContext pushed(context);
    return active();
  }

  std::shared_ptr<Device> active() override {
    cuda::checkNotForked();
    CUcontext context = nullptr;
    driver.ctxGetCurrent(&context);
    if (!context)
      return nullptr;
    std::scoped_lock lock(mutex);
    auto known = byContext.find(context);
    if (known != byContext.end() && !known->second->isLost())
      return known->second;
    // After a reset, a primary context is unusable until it is retained again.
    if (known != byContext.end() && known->second->isPrimary())
      return add(std::make_shared<CudaContext>(known->second->ordinal()));
    return add(std::make_shared<CudaContext>());
  }

  void activate(const Device *device) override {
    cuda::checkNotForked();
    driver.ctxSetCurrent(device ? contextOf(*device) : nullptr);
  }

  void push(const Device &device) override {
    driver.ctxPushCurrent(contextOf(device));
  }

  std::vector<KernelError> takeKernelErrors() override {
    std::scoped_lock lock(mutex);
    for (const auto &[context, device] : byContext)
      keepErrorsOf(*device);
    return std::exchange(unreported, {});
  }

private:
  /// The caller holds `mutex`.
  void keepErrorsOf(Device &device) {
    std::ranges::move(device.takeKernelErrors(),
                      std::back_inserter(unreported));
  }

  CUdevice gpuAt(int ordinal) const {
    cuda::checkNotForked();
    checkOrdinal(ordinal);
    CUdevice gpu = 0;
    driver.deviceGet(&gpu, ordinal);
    return gpu;
  }

  static CUcontext contextOf(const Device &device) {
    device.checkNotLost();
    return reinterpret_cast<CUcontext>(device.contextHandle());
  }

  /// The caller holds `mutex`.
  std::shared_ptr<Device> add(const std::shared_ptr<CudaContext> &context) {
    auto device = std::make_shared<CudaDevice>(context);
    for (const auto &[handle, known] : byContext)
      if (known->isLost())
        keepErrorsOf(*known);
    std::erase_if(byContext, [](const auto &entry) {
      return !entry.second->isPrimary() && entry.second->isLost();
    });
    byContext[context->get()] = device;
    // The driver's handle of a GPU is its ordinal.
    if (context->isPrimary())
      primaries[context->gpu] = device;
    return device;
  }

  const cuda::Driver &driver = cuda::Driver::get();
  ForkSafeMutex mutex;
  std::vector<std::shared_ptr<CudaDevice>> primaries;
  std::map<CUcontext, std::shared_ptr<CudaDevice>> byContext;
  std::vector<KernelError> unreported;
};
} // namespace

std::unique_ptr<DeviceSet> kjit::openCudaDevices() {
  return std::make_unique<CudaDeviceSet>();
}
