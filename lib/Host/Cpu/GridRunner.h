#ifndef KJIT_LIB_HOST_CPU_GRIDRUNNER_H
#define KJIT_LIB_HOST_CPU_GRIDRUNNER_H

#include "CpuKernel.h"
#include "FiberStacks.h"
#include "WorkerPool.h"

namespace kjit {

/// Spreads the blocks of a launch over threads, which take them in order. One
/// caller at a time may use it.
class GridRunner {
public:
  explicit GridRunner(unsigned threads) : threadCount(threads) {}

  unsigned threads() const { return threadCount; }
  /// How many blocks of that size can be alive at once.
  static int64_t residentBlocks(int64_t blockThreads);

  /// Checks `config`, and returns when the last block has ended. Throws an
  /// `Error` for a deadlock, for what checked mode finds, and whatever
  /// `checkForInterrupt` throws.
  void run(const CpuKernel &kernel, const LaunchConfig &config,
           std::span<const uint64_t> parameters,
           runtime::Ticket ticket = runtime::noTicket);

private:
  unsigned threadCount;
  StackPool stacks;
  WorkerPool pool;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CPU_GRIDRUNNER_H
