#ifndef KJIT_HOST_HEAP_H
#define KJIT_HOST_HEAP_H

#include "kjit/Support/Export.h"

#include <cstddef>
#include <cstdint>

namespace kjit {

/// What kernels did with the heap while statistics were on.
struct HeapStatistics {
  uint64_t allocations = 0;
  uint64_t frees = 0;
  /// The bytes that the counted blocks take, headers and rounding included:
  /// now, and at most.
  uint64_t liveBytes = 0;
  uint64_t peakBytes = 0;
  /// The `MemInfo`s among them.
  uint64_t ownersMade = 0;
  uint64_t ownersDestroyed = 0;
};

/// The memory that a device's kernels allocate from. It is one block, taken
/// from the device when the first kernel that may allocate is loaded.
///
/// A call that looks at it or changes it waits for all work, but leaves a
/// `KernelError` to the next wait.
class KJIT_EXPORT Heap {
public:
  virtual ~Heap() = default;

  /// The bytes that it has, or will have.
  virtual size_t size() = 0;
  /// Takes the place of `KJIT_HEAP_BYTES` or the default. Throws `Error` while
  /// any block is allocated. No other thread may launch meanwhile.
  virtual void resize(size_t bytes) = 0;
  /// The bytes of all allocated blocks, whether statistics are on or not.
  virtual size_t bytesInUse() = 0;

  /// They start off, because threads then contend for the counters.
  virtual void enableStatistics(bool enabled) = 0;
  virtual bool statisticsEnabled() = 0;
  virtual HeapStatistics statistics() = 0;
  /// Sets them to zero. Blocks from before no longer count as live.
  virtual void resetStatistics() = 0;

  /// For tests of error paths: the `nth` allocation from now fails, counting
  /// from 1. 0 cancels that.
  virtual void failAllocation(uint64_t nth) = 0;
};

} // namespace kjit

#endif // KJIT_HOST_HEAP_H
