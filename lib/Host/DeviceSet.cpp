#include "kjit/Host/DeviceSet.h"

#include "CudaDevice.h"

#include "kjit/Support/Text.h"

#include <cstring>

using namespace kjit;

namespace {
class CpuDeviceSet final : public DeviceSet {
public:
  DeviceKind kind() const override { return DeviceKind::Cpu; }
  int count() const override { return 1; }
  DeviceIdentity identity(int ordinal) override {
    return {open(ordinal)->name()};
  }
  std::optional<int> attribute(int ordinal, int which) const override {
    return std::nullopt;
  }

  std::shared_ptr<Device> open(int ordinal) override {
    checkOrdinal(ordinal);
    return device;
  }
  std::optional<int> active() override { return activeOnThread; }
  void activate(std::optional<int> ordinal) override {
    checkOrdinal(ordinal.value_or(0));
    activeOnThread = ordinal;
  }

private:
  static inline thread_local std::optional<int> activeOnThread;
  std::shared_ptr<Device> device = openCpuDevice();
};

class CudaDeviceSet final : public DeviceSet {
public:
  CudaDeviceSet() {
    driver.currentGpu();
    int gpus = 0;
    driver.deviceGetCount(&gpus);
    devices.resize(gpus);
  }

  DeviceKind kind() const override { return DeviceKind::Cuda; }
  int count() const override { return int(devices.size()); }

  DeviceIdentity identity(int ordinal) override {
    DeviceIdentity result{driver.name(gpuAt(ordinal))};
    CUuuid uuid{};
    driver.deviceGetUuid(&uuid, gpuAt(ordinal));
    std::memcpy(result.uuid.data(), uuid.bytes, result.uuid.size());
    return result;
  }

  std::optional<int> attribute(int ordinal, int which) const override {
    int value = 0;
    if (driver.deviceGetAttribute.unchecked(&value, CUdevice_attribute(which),
                                            gpuAt(ordinal)) != CUDA_SUCCESS)
      return std::nullopt;
    return value;
  }

  std::shared_ptr<Device> open(int ordinal) override {
    checkOrdinal(ordinal);
    std::scoped_lock lock(mutex);
    if (!devices[ordinal])
      devices[ordinal] = std::make_shared<CudaDevice>(
          std::make_shared<CudaContext>(gpuAt(ordinal)));
    return devices[ordinal];
  }

  std::optional<int> active() override {
    cuda::checkNotForked();
    CUcontext context = nullptr;
    driver.ctxGetCurrent(&context);
    if (!context)
      return std::nullopt;
    // The driver's handle of a GPU is its ordinal.
    CUdevice gpu = 0;
    driver.ctxGetDevice(&gpu);
    if (contextOf(gpu) != context)
      throw Error("foreign-context"_diag,
                  concat("the current CUDA context is not the primary context "
                         "of GPU ",
                         gpu, "; pop it, or select the device again"));
    return gpu;
  }

  void activate(std::optional<int> ordinal) override {
    cuda::checkNotForked();
    driver.ctxSetCurrent(ordinal ? contextOf(*ordinal) : nullptr);
  }

private:
  CUdevice gpuAt(int ordinal) const {
    cuda::checkNotForked();
    checkOrdinal(ordinal);
    CUdevice gpu = 0;
    driver.deviceGet(&gpu, ordinal);
    return gpu;
  }

  CUcontext contextOf(int ordinal) {
    return reinterpret_cast<CUcontext>(open(ordinal)->contextHandle());
  }

  const cuda::Driver &driver = cuda::Driver::get();
  std::mutex mutex;
  std::vector<std::shared_ptr<Device>> devices;
};
} // namespace

void DeviceSet::checkOrdinal(int ordinal) const {
  if (ordinal < 0 || ordinal >= count())
    throw Error("no-such-device"_diag,
                concat("there is no device ", ordinal, ": this process has ",
                       counted(count(), "device"), ", counted from 0"));
}

std::shared_ptr<Device> DeviceSet::current() {
  std::optional<int> ordinal = active();
  if (!ordinal)
    activate(0);
  return open(ordinal.value_or(0));
}

SelectedDevices kjit::selectDevices(DeviceRequest request) {
  if (request == DeviceRequest::Cpu)
    return {std::make_unique<CpuDeviceSet>()};
  try {
    return {std::make_unique<CudaDeviceSet>()};
  } catch (const Error &error) {
    // A forked child has a GPU, and is better told how to reach it.
    const Diagnostic &cause = error.diagnostics().front();
    if (request == DeviceRequest::Cuda ||
        cause.name.text == cuda::forkedAfterCuda.text)
      throw;
    return {std::make_unique<CpuDeviceSet>(), cause.message};
  }
}
