// How code generated for the host and the CPU device call each other.

#ifndef KJIT_RUNTIME_CPU_H
#define KJIT_RUNTIME_CPU_H

#include "kjit/Runtime/Context.h"

namespace kjit::runtime {

inline constexpr unsigned warpSize = 32;
/// The most that `alignment=` may ask for.
inline constexpr unsigned sharedAlignment = 1024;
/// The stack of a thread that cooperates with others, and of any other.
inline constexpr unsigned fiberStackBytes = 1U << 20;
inline constexpr unsigned workerStackBytes = 16U << 20;

/// What a GPU keeps in special registers.
struct CpuThread {
  U32 threadIdx[3];
  U32 blockIdx[3];
  U32 blockDim[3];
  U32 gridDim[3];
  U32 dynamicSharedBytes;
  /// How many blocks a call runs, if threads do not cooperate.
  U32 blockCount;
  /// The block's shared memory, both aligned to `sharedAlignment`.
  void *staticShared;
  void *dynamicShared;
  /// Shared by the whole launch, for the grid's barrier.
  U32 *gridWord;
  /// The CPU device's own; generated code does not read it.
  void *scheduler;
  /// Recursion stops here. The entry of a kernel that recurses sets it.
  mutable void *stackLimit;
  /// Where the thread waits, or accesses shared memory: 1 more than an index
  /// into the module's error sites, or 0.
  mutable U32 site;
  /// Not 0 from a `kjitCpuWait` until the thread leaves that loop or changes
  /// memory.
  mutable U32 isIdle;
  /// The launch's.
  Ticket ticket;
};

/// A `U32` that each object defines. While it is not 0, the object's loops and
/// functions call `kjitCpuAttend`.
inline constexpr char attentionSymbol[] = "kjitCpuAttention";

/// The entry of a kernel on the host. `parameters` holds each item of the
/// kernel's parameter list in the low bytes of one slot.
///
/// If the kernel's threads cooperate, a call runs the one thread that
/// `threadIdx` names. Otherwise it ignores `threadIdx`, and runs `blockCount`
/// blocks along x, from `blockIdx` on.
using CpuEntry = void (*)(const CpuThread *thread, const U64 *parameters);

enum class BarrierKind : U32 { Plain, Count, All, Any };
enum class ShuffleKind : U32 { Index, Up, Down, Xor };
/// `Sync` is `syncwarp`, the only one that orders memory.
enum class VoteKind : U32 { Ballot, All, Any, Uniform, Sync };
enum class AccessKind : U32 {
  Read,
  Write,
  AtomicUpdate,
  /// `ldcv`, with which a thread may poll.
  AtomicRead,
  /// An exchange whose result goes unused.
  AtomicWrite,
};
/// What a fence and a poll do to a thread's earlier and later accesses.
enum class OrderKind : U32 { Release, Acquire };

} // namespace kjit::runtime

// The CPU device defines these for kernels whose threads cooperate. Each acts
// as the PTX instruction does, and none waits for a thread that has ended.
extern "C" {
kjit::runtime::U32 kjitCpuBarrier(const kjit::runtime::CpuThread *thread,
                                  kjit::runtime::BarrierKind kind,
                                  kjit::runtime::U32 predicate);
kjit::runtime::U32 kjitCpuShuffle(const kjit::runtime::CpuThread *thread,
                                  kjit::runtime::ShuffleKind kind,
                                  kjit::runtime::U32 mask,
                                  kjit::runtime::U32 value,
                                  kjit::runtime::U32 lane);
kjit::runtime::U32 kjitCpuVote(const kjit::runtime::CpuThread *thread,
                               kjit::runtime::VoteKind kind,
                               kjit::runtime::U32 mask,
                               kjit::runtime::U32 predicate);
/// `site` tells the kernel's calls apart, and is not 0.
kjit::runtime::U32 kjitCpuActiveMask(const kjit::runtime::CpuThread *thread,
                                     kjit::runtime::U32 site);
/// Nanoseconds. Any kernel may call this one.
kjit::runtime::U64 kjitCpuClock();
/// Any kernel calls this one too. It does not return if the launch is stopped.
void kjitCpuAttend();
/// Lets other threads run. It follows a read that may be a poll.
void kjitCpuYield(const kjit::runtime::CpuThread *thread);
/// Likewise, at each round of a loop that goes on until memory changes.
void kjitCpuWait(const kjit::runtime::CpuThread *thread);

// Only checked code calls these.

/// Comes before an access that may be to shared memory. A write gives its
/// bytes in `bits`.
void kjitCpuAccess(const kjit::runtime::CpuThread *thread,
                   kjit::runtime::AccessKind kind, const void *address,
                   kjit::runtime::U32 bytes, kjit::runtime::U64 bits);
void kjitCpuOrder(const kjit::runtime::CpuThread *thread,
                  kjit::runtime::OrderKind kind);
}

#endif // KJIT_RUNTIME_CPU_H
