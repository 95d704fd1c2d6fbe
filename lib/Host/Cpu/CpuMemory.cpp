#include "CpuMemory.h"

#include "Core/DeviceBase.h"
#include "Core/Pool.h"
#include "CpuStreams.h"

#include "llvm/Support/MathExtras.h"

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

namespace {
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

class CpuMemory final : public MemoryBase {
public:
  explicit CpuMemory(DeviceBase &device) : MemoryBase(device) {
    startResources(std::make_shared<HostResource>(), /*pools=*/false);
  }

  std::shared_ptr<MemoryResource>
  createPool(std::shared_ptr<MemoryResource> upstream) const override {
    return makePool(std::move(upstream),
                    [] { return makeCpuEvent(/*timed=*/false); });
  }

  Buffer allocate(size_t bytes) override { return allocateOn(0, bytes); }
  Buffer allocateOn(StreamHandle stream, size_t bytes) override {
    return allocateFrom(resource(), stream, bytes);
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

  void retire(std::shared_ptr<const void> object) override {
    device.waitUntilIdle();
    object.reset();
  }
  void releaseRetired(const std::function<void()> &retireMore) override {
    if (retireMore)
      retireMore();
  }

  MemoryInfo info() override {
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

  DevicePointer addressForKernels(uint64_t onHost) const override {
    return onHost;
  }
  bool hasOtherGpus() const override { return false; }
  std::optional<int> otherGpuOf(DevicePointer address) const override {
    return std::nullopt;
  }

  void fillWithZeros(DevicePointer to, size_t bytes) override {
    device.streams().enqueueFill(to, 0, bytes, 0);
  }
  void copyToDevice(DevicePointer to,
                    std::span<const std::byte> from) override {
    std::copy(from.begin(), from.end(), reinterpret_cast<std::byte *>(to));
  }
  void writeAside(DevicePointer to, std::span<const std::byte> from) override {
    copyToDevice(to, from);
  }
  void read(std::span<std::byte> to, DevicePointer from) override {
    std::copy_n(reinterpret_cast<const std::byte *>(from), to.size(),
                to.begin());
  }

private:
  Buffer allocateFrom(const std::shared_ptr<MemoryResource> &source,
                      StreamHandle stream, size_t bytes) const {
    size_t size = std::max<size_t>(bytes, 1);
    DevicePointer address = takeFrom(*source, size, stream);
    return {{reinterpret_cast<void *>(address),
             [=](void *) { source->deallocate(address, size, stream); }},
            bytes};
  }
};
} // namespace

std::unique_ptr<MemoryBase> kjit::makeCpuMemory(DeviceBase &device) {
  return std::make_unique<CpuMemory>(device);
}
