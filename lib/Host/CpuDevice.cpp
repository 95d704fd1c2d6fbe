#include "DeviceBase.h"
#include "GridRunner.h"
#include "HostObject.h"

#include "kjit/Support/Text.h"

#include "llvm/Support/Threading.h"

#include <chrono>

using namespace kjit;

namespace {
/// Its memory is the process's, and a launch ends before it returns.
class CpuDevice final : public DeviceBase {
public:
  CpuDevice() {
    auto hostRecord = std::make_shared<runtime::ErrorRecord>();
    startRuntime(hostRecord, reinterpret_cast<DevicePointer>(hostRecord.get()));
  }

  DeviceKind kind() const override { return DeviceKind::Cpu; }
  std::string name() const override {
    return concat("CPU (", counted(runner.threads(), "thread"), ")");
  }
  Target target() const override { return HostTarget{}; }
  std::vector<std::string> targetReasons() const override {
    return {"host code: the CPU device runs no PTX"};
  }

  Buffer allocate(size_t bytes) override {
    constexpr size_t alignment = 256;
    void *memory = nullptr;
    if (posix_memalign(&memory, alignment, std::max<size_t>(bytes, 1)) != 0)
      throwOutOfMemory(bytes);
    return {{memory, std::free}, bytes};
  }

  void fillWithZeros(DevicePointer to, size_t bytes) override {
    std::fill_n(reinterpret_cast<std::byte *>(to), bytes, std::byte(0));
  }

  void copyToDevice(DevicePointer to,
                    std::span<const std::byte> from) override {
    std::copy(from.begin(), from.end(), reinterpret_cast<std::byte *>(to));
  }

  std::shared_ptr<Function> load(const Binary &binary,
                                 const KernelInfo &kernel) override;

  std::shared_ptr<Function> loadForeign(const std::string &code,
                                        const std::string &entry) override {
    throw Error("needs-gpu"_diag,
                concat("the CPU device cannot run '", entry,
                       "', which is code for a GPU; use the CUDA device"));
  }

  double time(const std::function<void()> &work) override {
    auto start = std::chrono::steady_clock::now();
    work();
    std::chrono::duration<double> elapsed =
        std::chrono::steady_clock::now() - start;
    synchronize();
    return elapsed.count();
  }

  void setHeapBytes(size_t bytes) override {}

  void run(const CpuKernel &kernel, const LaunchConfig &config,
           std::span<const uint64_t> parameters) {
    std::scoped_lock lock(busy);
    runner.run(kernel, config, parameters);
  }

private:
  void waitUntilIdle() override { std::scoped_lock lock(busy); }

  void read(std::span<std::byte> to, DevicePointer from) override {
    std::copy_n(reinterpret_cast<const std::byte *>(from), to.size(),
                to.begin());
  }

  std::mutex busy;
  /// LLVM counts only the cores in the process's affinity mask.
  GridRunner runner{llvm::hardware_concurrency().compute_thread_count()};
};

class CpuFunction final : public Function {
public:
  CpuFunction(std::shared_ptr<CpuDevice> owner, const Binary &binary,
              const KernelInfo &info)
      : device(std::move(owner)), object(binary.code, info.location),
        registration(device, binary.errorSites),
        kernel{reinterpret_cast<runtime::CpuEntry>(
                   object.lookup(binary.entryPrefix + info.entry)),
               binary.threadsCooperate, binary.staticSharedBytes,
               info.location} {
    if (binary.usesRuntime)
      registration.link(reinterpret_cast<DevicePointer>(
          object.lookup(runtime::moduleLinkSymbol)));
  }

  void launch(const LaunchConfig &config,
              std::span<const uint64_t> parameters) override {
    device->run(kernel, config, parameters);
  }

private:
  std::shared_ptr<CpuDevice> device;
  HostObject object;
  DeviceBase::Registration registration;
  CpuKernel kernel;
};
} // namespace

std::shared_ptr<Function> CpuDevice::load(const Binary &binary,
                                          const KernelInfo &kernel) {
  return std::make_shared<CpuFunction>(
      std::static_pointer_cast<CpuDevice>(shared_from_this()), binary, kernel);
}

std::shared_ptr<Device> kjit::openCpuDevice() {
  return std::make_shared<CpuDevice>();
}
