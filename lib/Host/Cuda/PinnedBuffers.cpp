#include "PinnedBuffers.h"

#include "CudaStreams.h"

#include "kjit/Support/Gates.h"

#include "llvm/Support/MathExtras.h"

#include <sys/mman.h>

using namespace kjit;

static constexpr size_t hugePageBytes = size_t(2) << 20;

/// Pages of our own, unlike those of `cuMemHostAlloc`, stay mapped if another
/// thread resets the context or ends the process in the middle of a copy.
static std::shared_ptr<std::byte> mapPages(size_t bytes) {
  size_t mapped = bytes + hugePageBytes;
  void *start = mmap(nullptr, mapped, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED)
    throw Error("out-of-memory"_diag, "the host has no room to stage a copy");
  // Or a write after a fork could move a page from under the GPU.
  madvise(start, mapped, MADV_DONTFORK);
  // They are pinned much more quickly.
  madvise(start, mapped, MADV_HUGEPAGE);
  auto aligned =
      llvm::alignTo(reinterpret_cast<uintptr_t>(start), hugePageBytes);
  return {reinterpret_cast<std::byte *>(aligned),
          [=, generation = forkGeneration()](std::byte *) {
            if (generation == forkGeneration())
              munmap(start, mapped);
          }};
}

PinnedBuffers::PinnedBuffers(const CudaContext &context)
    : driver(context.driver) {
  std::shared_ptr<std::byte> pages = mapPages(count * bytesEach);
  driver.memHostRegister(pages.get(), count * bytesEach, 0);
  memory = context.own(pages.get(), [&api = driver, pages](std::byte *pinned) {
    api.memHostUnregister(pinned);
  });
  stream = makeCudaStream(context, CU_STREAM_NON_BLOCKING);
  for (std::unique_ptr<Event> &transfer : transfers)
    transfer = makeCudaEvent(context, /*timed=*/false);
}

void PinnedBuffers::startTransfer(unsigned buffer, uint64_t to, uint64_t from,
                                  size_t bytes) {
  cuda::checkWork(driver.memcpyAsync.unchecked(to, from, bytes, stream.get()));
  transfers[buffer]->record(reinterpret_cast<StreamHandle>(stream.get()));
}
