#include "Core/DeviceBase.h"
#include "Core/Pool.h"
#include "GridRunner.h"
#include "HostObject.h"

#include "kjit/Support/Text.h"

#include "llvm/Support/MathExtras.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/Threading.h"

#include <chrono>
#include <cstring>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

using namespace kjit;

/// As NumPy does: a kernel that streams through small pages keeps missing the
/// TLB.
static void preferHugePages(uintptr_t address, size_t bytes) {
  constexpr size_t hugePage = size_t(2) << 20;
  uintptr_t first = llvm::alignTo(address, hugePage);
  uintptr_t end = llvm::alignDown(address + bytes, hugePage);
  if (first < end)
    madvise(reinterpret_cast<void *>(first), end - first, MADV_HUGEPAGE);
}

/// LLVM counts only those in the process's affinity mask.
static unsigned countCores() {
  return llvm::hardware_concurrency().compute_thread_count();
}

namespace {
class CpuEvent final : public Event {
public:
  explicit CpuEvent(bool timed) : timed(timed) {}

  uintptr_t handle() const override {
    return reinterpret_cast<uintptr_t>(this);
  }
  void record(StreamHandle stream) override {
    moment = std::chrono::steady_clock::now();
  }
  void delay(StreamHandle stream) override {}
  bool isDone() override { return true; }
  void wait() override {}

  double secondsUntil(const Event &end) const override {
    const auto &last = static_cast<const CpuEvent &>(end);
    if (!timed || !last.timed || !moment || !last.moment)
      throw Error("event-without-time"_diag,
                  "both events must be made with timing, and be recorded");
    return std::chrono::duration<double>(*last.moment - *moment).count();
  }

private:
  bool timed;
  std::optional<std::chrono::steady_clock::time_point> moment;
};

class HostResource final : public MemoryResource {
public:
  DevicePointer allocate(size_t bytes, StreamHandle stream) override {
    void *memory = nullptr;
    // Whole units, as on a GPU: real kernels write a little past their arrays,
    // and here that would wreck the C library's heap.
    size_t rounded = (bytes + alignment - 1) / alignment * alignment;
    if (rounded < bytes || posix_memalign(&memory, alignment, rounded) != 0)
      return 0;
    auto address = reinterpret_cast<DevicePointer>(memory);
    preferHugePages(address, rounded);
    return address;
  }
  void deallocate(DevicePointer address, size_t bytes,
                  StreamHandle stream) noexcept override {
    std::free(reinterpret_cast<void *>(address));
  }
  bool isSynchronous() const override { return true; }
};

/// Its memory is the process's, and a launch ends before it returns.
class CpuDevice final : public DeviceBase {
public:
  CpuDevice() {
    startResources(std::make_shared<HostResource>(), /*pools=*/false);
    auto board = std::make_shared_for_overwrite<runtime::ErrorBoard>();
    startRuntime(board, reinterpret_cast<DevicePointer>(board.get()));
  }

  DeviceKind kind() const override { return DeviceKind::Cpu; }
  std::string name() const override {
    return concat("CPU (", counted(threads, "thread"), ")");
  }
  Target target() const override { return HostTarget{}; }
  std::vector<std::string> targetReasons() const override {
    return {"host code: the CPU device runs no PTX"};
  }
  uintptr_t contextHandle() const override {
    return reinterpret_cast<uintptr_t>(this);
  }
  int ordinal() const override { return 0; }
  bool isLost() const override { return false; }

  std::shared_ptr<MemoryResource>
  createPool(std::shared_ptr<MemoryResource> upstream) const override {
    return makePool(std::move(upstream),
                    [] { return std::make_unique<CpuEvent>(/*timed=*/false); });
  }

  Buffer allocate(size_t bytes) override { return allocateOn(0, bytes); }
  Buffer allocateOn(StreamHandle stream, size_t bytes) override {
    return allocateFrom(memoryResource(), stream, bytes);
  }
  Buffer allocatePinned(size_t bytes, PinOptions options) override {
    return allocateFrom(directResource(), 0, bytes);
  }
  Buffer allocateManaged(size_t bytes, bool attachGlobally) override {
    return allocateFrom(directResource(), 0, bytes);
  }
  Buffer pin(std::span<std::byte> memory, PinOptions options) override {
    return {{memory.data(), [](void *) {}}, memory.size()};
  }
  DevicePointer mappedAddress(const Buffer &pinned) override {
    return pinned.data();
  }

  MemoryInfo memoryInfo() override {
    size_t page = sysconf(_SC_PAGESIZE);
    return {page * sysconf(_SC_AVPHYS_PAGES), page * sysconf(_SC_PHYS_PAGES)};
  }

  /// The system reads the byte for us, and reports what would be a crash.
  bool mayReach(DevicePointer address) const override {
    char byte = 0;
    iovec to{&byte, 1};
    iovec from{reinterpret_cast<void *>(address), 1};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 ||
           errno != EFAULT;
  }

  std::optional<int> otherGpuOf(DevicePointer address) const override {
    return std::nullopt;
  }
  void enablePeerAccess(Device &peer) override { refuseSharing(); }
  AddressRange allocationAround(DevicePointer address) override {
    refuseSharing();
  }
  IpcHandle exportMemory(DevicePointer address) override { refuseSharing(); }
  Buffer importMemory(const IpcHandle &handle, size_t bytes) override {
    refuseSharing();
  }

  void enqueueCopy(uint64_t to, uint64_t from, size_t bytes,
                   StreamHandle stream) override {
    errors.queue(stream);
    if (bytes)
      std::memmove(reinterpret_cast<void *>(to),
                   reinterpret_cast<const void *>(from), bytes);
  }

  void enqueueFill(DevicePointer to, uint8_t value, size_t bytes,
                   StreamHandle stream) override {
    errors.queue(stream);
    std::fill_n(reinterpret_cast<uint8_t *>(to), bytes, value);
  }

  bool isDone(StreamHandle stream) override { return true; }
  bool isKnownIdle() override { return true; }
  bool isCapturing(StreamHandle stream) override { return false; }
  void order(StreamHandle first, StreamHandle then) override {
    if (!isSameStream(first, then))
      errors.delay(then, errors.record(first));
  }

  void fillWithZeros(DevicePointer to, size_t bytes) override {
    enqueueFill(to, 0, bytes, 0);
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

  void run(const CpuKernel &kernel, const LaunchConfig &config,
           std::span<const uint64_t> parameters) {
    Engine &own = engine.get();
    auto turn = own.takeTurn();
    Ticket ticket = errors.queueLaunch(config.stream);
    // A signal's handler may launch in the middle of another launch.
    if (own.isRunning)
      return GridRunner(1).run(kernel, config, parameters, ticket);

    llvm::SaveAndRestore running(own.isRunning, true);
    try {
      own.runner.run(kernel, config, parameters, ticket);
    } catch (const std::exception &) {
      // A deadlock or an interrupt drops threads with all that they hold.
      heap().sweep();
      throw;
    }
  }

private:
  struct Engine {
    std::unique_lock<std::recursive_timed_mutex> takeTurn() {
      std::unique_lock lock(busy, std::try_to_lock);
      while (!lock && !lock.try_lock_for(interruptPeriod))
        checkForInterrupt();
      return lock;
    }

    std::recursive_timed_mutex busy;
    bool isRunning = false;
    GridRunner runner{countCores()};
  };

  [[noreturn]] static void refuseSharing() {
    throw Error("needs-gpu"_diag,
                "the CPU device cannot share memory with other processes or "
                "devices; use the CUDA device");
  }

  Buffer allocateFrom(const std::shared_ptr<MemoryResource> &source,
                      StreamHandle stream, size_t bytes) const {
    size_t size = std::max<size_t>(bytes, 1);
    DevicePointer address = takeFrom(*source, size, stream);
    return {{reinterpret_cast<void *>(address),
             [=](void *) { source->deallocate(address, size, stream); }},
            bytes};
  }

  Stream createPlainStream() override {
    return Stream(std::make_shared<char>());
  }
  std::unique_ptr<Event> createPlainEvent(bool timed) override {
    return std::make_unique<CpuEvent>(timed);
  }
  bool isBlocking(StreamHandle stream) override { return true; }
  void waitUntilIdle() override { auto turn = engine.get().takeTurn(); }
  void waitFor(StreamHandle stream) override { waitUntilIdle(); }

  void writeAside(DevicePointer to, std::span<const std::byte> from) override {
    copyToDevice(to, from);
  }

  void read(std::span<std::byte> to, DevicePointer from) override {
    std::copy_n(reinterpret_cast<const std::byte *>(from), to.size(),
                to.begin());
  }

  unsigned threads = countCores();
  PerProcess<Engine> engine;
};

class CpuFunction final : public Function {
public:
  CpuFunction(std::shared_ptr<CpuDevice> owner, const Binary &binary,
              const KernelInfo &info)
      : device(std::move(owner)), object(binary.code, info.location),
        registration(device, binary),
        kernel{reinterpret_cast<runtime::CpuEntry>(
                   object.lookup(binary.entryPrefix + info.entry)),
               binary.threadsCooperate,
               binary.staticSharedBytes,
               info.location,
               info.cooperative,
               binary.watchesSharedMemory,
               binary.errorSites} {
    kernel.attention =
        static_cast<runtime::U32 *>(object.lookup(runtime::attentionSymbol));
    if (!binary.usesRuntime)
      return;
    auto *link = static_cast<runtime::ModuleLink *>(
        object.lookup(runtime::moduleLinkSymbol));
    registration.link(reinterpret_cast<DevicePointer>(link));
    kernel.claims = link->context->claims;
  }

  void launch(const LaunchConfig &config,
              std::span<const uint64_t> parameters) override {
    registration.prepareHeap();
    device->run(kernel, config, parameters);
  }

  int64_t residentBlocks(const LaunchConfig &config) override {
    checkLaunch(config, {}, kernel.location);
    return GridRunner::residentBlocks(config.block.volume());
  }

  FunctionAttributes attributes() const override {
    return {.staticSharedBytes = int64_t(kernel.staticSharedBytes)};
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
