#ifndef KJIT_LIB_HOST_CPU_SHAREDMEMORYCHECKER_H
#define KJIT_LIB_HOST_CPU_SHAREDMEMORYCHECKER_H

#include "CpuKernel.h"

#include "llvm/ADT/SmallVector.h"

namespace kjit {

/// Finds races and reads of uninitialised memory in the shared memory of one
/// block after another. Threads are numbered within their block.
///
/// A clock ticks at each synchronisation, and each thread knows before which
/// time another's accesses are visible to it. Since times only grow, nothing is
/// cleared at a barrier or between blocks.
class SharedMemoryChecker {
public:
  using U32 = runtime::U32;

  SharedMemoryChecker(const CpuKernel &kernel, size_t threads,
                      FirstFault &faults);

  void startBlock();
  void passBarrier();
  /// `lanes` of the warp that starts at thread `first`.
  void syncWarp(U32 first, U32 lanes);
  void order(U32 thread, runtime::OrderKind kind);
  /// As `kjitCpuAccess`.
  void access(const runtime::CpuThread &registers, U32 thread,
              runtime::AccessKind kind, const void *address, U32 bytes,
              runtime::U64 bits);

private:
  using Time = uint64_t;

  struct Access {
    Time time;
    U32 site;
    uint16_t thread;
    uint8_t kind;
  };
  /// Enough of a cell's accesses of one kind to show any race with them.
  using Witnesses = llvm::SmallVector<Access, 1>;

  struct Cell {
    Time writtenAt = 0;
    Witnesses reads;
    /// All wrote the same value.
    Witnesses writes;
    Witnesses atomics;
  };

  struct Thread {
    /// By way of `syncwarp`, it sees what each lane did before these times.
    std::array<Time, runtime::warpSize> lanes{};
    /// A fence has published what it did before this.
    Time released = 0;
    /// It sees what was published, of what was done before this.
    Time acquired = 0;
  };

  std::optional<size_t> offsetOf(const runtime::CpuThread &registers,
                                 const void *address, U32 bytes) const;
  std::span<Cell> cellsAt(const runtime::CpuThread &registers, size_t offset,
                          U32 bytes);
  bool isVisible(const Access &earlier, U32 thread) const;
  void remember(Witnesses &witnesses, const Access &access) const;
  /// Gives an earlier access that races with it, or else records it.
  const Access *visit(Cell &cell, const Access &access, bool keepsValue);
  Diagnostic describeRace(const runtime::CpuThread &registers,
                          const Access &earlier, const Access &later) const;

  const CpuKernel &kernel;
  FirstFault &faults;
  std::vector<Thread> threads;
  /// Static shared memory, and then dynamic. They are as large as the accesses
  /// so far allow.
  std::vector<Cell> cells;
  size_t cellBytes = sizeof(runtime::U64);

  Time now = 0;
  Time blockStart = 0;
  Time lastBarrier = 0;
  /// What was reported as uninitialised. If another thread writes it before the
  /// next barrier, the race is the better report.
  std::optional<size_t> suspectOffset;
  bool isDone = false;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CPU_SHAREDMEMORYCHECKER_H
