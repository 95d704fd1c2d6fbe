#include "GridRunner.h"

#include "BlockScheduler.h"

#include <algorithm>
#include <atomic>

using namespace kjit;
using namespace kjit::runtime;

namespace {
/// Hands out the blocks of a grid, a batch at a time.
class BlockQueue {
public:
  BlockQueue(const Dim3 &grid, uint64_t batch)
      : grid(grid), count(grid.x * grid.y * grid.z), batch(batch) {}

  /// Calls `runBlock` with `index` set to each block that this worker gets.
  template <typename RunBlock>
  void drain(U32 (&index)[3], RunBlock runBlock) {
    for (uint64_t first; (first = next.fetch_add(batch)) < count;) {
      index[0] = first % grid.x;
      index[1] = first / grid.x % grid.y;
      index[2] = first / grid.x / grid.y;
      for (uint64_t left = std::min(batch, count - first); left; --left) {
        runBlock();
        advance(index);
      }
    }
  }

  void cancel() { next = count; }

private:
  void advance(U32 (&index)[3]) const {
    if (++index[0] < grid.x)
      return;
    index[0] = 0;
    if (++index[1] < grid.y)
      return;
    index[1] = 0;
    ++index[2];
  }

  Dim3 grid;
  uint64_t count;
  uint64_t batch;
  /// On a cache line of its own, as every worker writes it.
  alignas(64) std::atomic<uint64_t> next = 0;
};

/// The shared memory of the block that one worker is running.
class SharedMemory {
public:
  explicit SharedMemory(size_t bytes) : units(bytes / sizeof(Unit) + 1) {}
  void *data() { return units.data(); }

private:
  struct alignas(sharedAlignment) Unit {
    std::byte bytes[sharedAlignment];
  };
  std::vector<Unit> units;
};
} // namespace

unsigned GridRunner::provideStacks(unsigned workers, size_t blockThreads) {
  size_t budget = FiberStacks::budget();
  workers = std::clamp<size_t>(budget / blockThreads, 1, workers);

  size_t held = 0;
  for (unsigned i = 0; i < stacks.size(); ++i)
    held += std::max(stacks[i].size(), i < workers ? blockThreads : 0);
  if (held > budget)
    std::fill(stacks.begin(), stacks.end(), FiberStacks());

  for (unsigned i = 0; i < workers; ++i)
    if (stacks[i].size() < blockThreads)
      stacks[i] = FiberStacks(blockThreads);
  return workers;
}

void GridRunner::run(const CpuKernel &kernel, const LaunchConfig &config,
                     std::span<const uint64_t> parameters) {
  checkLaunch(config, {.staticSharedBytes = int64_t(kernel.staticSharedBytes)},
              kernel.location);
  const Dim3 &grid = config.grid;
  const Dim3 &block = config.block;
  uint64_t blocks = grid.x * grid.y * grid.z;
  unsigned workers = std::min<uint64_t>(threads(), blocks);

  // Batches are large enough to hide the queue's cost, and many enough to even
  // out the load. Blocks that may poll for each other go one at a time, so
  // that those running are always the first unfinished ones.
  constexpr uint64_t batchesPerWorker = 64;
  constexpr uint64_t largestBatch = 4096;
  uint64_t batch = std::clamp<uint64_t>(blocks / (workers * batchesPerWorker),
                                        1, largestBatch);
  if (kernel.threadsCooperate) {
    workers = provideStacks(workers, block.x * block.y * block.z);
    batch = 1;
  }

  BlockQueue queue(grid, batch);
  pool.run(workers, [&](unsigned worker) {
    SharedMemory staticShared(kernel.staticSharedBytes);
    SharedMemory dynamicShared(config.sharedBytes);
    CpuThread registers{.blockDim = {U32(block.x), U32(block.y), U32(block.z)},
                        .gridDim = {U32(grid.x), U32(grid.y), U32(grid.z)},
                        .dynamicSharedBytes = U32(config.sharedBytes),
                        .staticShared = staticShared.data(),
                        .dynamicShared = dynamicShared.data()};
    if (!kernel.threadsCooperate) {
      queue.drain(registers.blockIdx,
                  [&] { kernel.entry(&registers, parameters.data()); });
      return;
    }
    try {
      BlockScheduler scheduler(kernel.entry, parameters.data(), registers,
                               stacks[worker], kernel.location);
      queue.drain(registers.blockIdx,
                  [&] { scheduler.run(registers.blockIdx); });
    } catch (...) {
      queue.cancel();
      throw;
    }
  });
}
