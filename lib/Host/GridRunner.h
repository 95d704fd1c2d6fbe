#ifndef KJIT_LIB_HOST_GRIDRUNNER_H
#define KJIT_LIB_HOST_GRIDRUNNER_H

#include "FiberStacks.h"
#include "WorkerPool.h"

#include "kjit/Host/Launch.h"
#include "kjit/Runtime/Cpu.h"

namespace kjit {

/// A kernel as the processor runs it.
struct CpuKernel {
  runtime::CpuEntry entry = nullptr;
  bool threadsCooperate = false;
  uint64_t staticSharedBytes = 0;
  Location location;
};

/// Spreads the blocks of a launch over threads, which take them in order. One
/// caller at a time may use it.
class GridRunner {
public:
  explicit GridRunner(unsigned threads) : stacks(threads) {}

  unsigned threads() const { return stacks.size(); }

  /// Checks `config`, and returns when the last block has ended.
  void run(const CpuKernel &kernel, const LaunchConfig &config,
           std::span<const uint64_t> parameters);

private:
  /// Gives up to `workers` workers a stack for each thread of a block, and says
  /// how many got them.
  unsigned provideStacks(unsigned workers, size_t blockThreads);

  /// One set for each worker, kept from launch to launch.
  std::vector<FiberStacks> stacks;
  WorkerPool pool;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_GRIDRUNNER_H
