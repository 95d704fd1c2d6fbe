#include "kjit/Host/Cpu/Open.h"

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
  bool canAccessPeer(int ordinal, int peer) const override { return false; }

  std::shared_ptr<Device> open(int ordinal) override {
    checkOrdinal(ordinal);
    return device;
  }
  std::shared_ptr<Device> adopt(uintptr_t context) override {
    if (context != device->contextHandle())
      throw Error("needs-gpu"_diag, "the CPU device cannot use a CUDA context; "
                                    "use the CUDA device");
    return device;
  }
  std::shared_ptr<Device> active() override { return depth ? device : nullptr; }
  void activate(const Device *chosen) override {
    depth = chosen ? std::max(depth, 1) : std::max(depth - 1, 0);
  }
  void push(const Device &chosen) override { ++depth; }
  std::vector<KernelError> takeKernelErrors() override {
    return device->takeKernelErrors();
  }

private:
  static inline thread_local int depth = 0;
  std::shared_ptr<Device> device = openCpuDevice();
};
} // namespace

std::unique_ptr<DeviceSet> kjit::openCpuDevices() {
  return std::make_unique<CpuDeviceSet>();
}
