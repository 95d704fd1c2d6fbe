#ifndef KJIT_LIB_HOST_CPU_BLOCKSCHEDULER_H
#define KJIT_LIB_HOST_CPU_BLOCKSCHEDULER_H

#include "Deadlocks.h"
#include "FiberStacks.h"
#include "SharedMemoryChecker.h"

namespace kjit {

/// Runs the threads of one block after another as fibers, on the calling
/// thread. A fiber runs until it waits or ends, and then hands over directly to
/// the one that has been ready the longest.
class BlockScheduler {
public:
  using U32 = runtime::U32;

  /// `registers` gives all but the thread's and the block's index. There must
  /// be a stack for each thread of a block.
  BlockScheduler(const CpuKernel &kernel, const runtime::U64 *parameters,
                 const runtime::CpuThread &registers, const FiberStacks &stacks,
                 FirstFault &faults);
  BlockScheduler(const BlockScheduler &) = delete;

  enum class Turn : uint8_t {
    Ended,
    Progressed,
    /// Its threads only went round in loops that wait for memory to change.
    Idled,
    /// They cannot all finish. That is reported, and the scheduler is of no
    /// further use.
    Failed,
  };

  void start(const U32 (&blockIdx)[3]);
  /// Runs the block until it ends, or its threads have polled for a while.
  Turn resume();

  void restartCountOfWaits();
  /// Whether since then each thread that can run has gone round its loop so
  /// often that it would have left, if it could.
  bool isStuck() const;
  void addWaiters(Waiters &waiters) const;

  // These act for the thread that is running.
  U32 barrier(runtime::BarrierKind kind, bool predicate);
  U32 shuffle(runtime::ShuffleKind kind, U32 mask, U32 value, U32 lane);
  U32 vote(runtime::VoteKind kind, U32 mask, bool predicate);
  U32 activeMask(U32 site);
  /// Drops all the block's threads, and makes `resume` fail.
  void abandon();
  void poll();
  void wait();
  void access(runtime::AccessKind kind, const void *address, U32 bytes,
              runtime::U64 bits);
  void order(runtime::OrderKind kind);

private:
  using Operation = std::variant<runtime::ShuffleKind, runtime::VoteKind>;

  struct WarpRequest {
    Operation operation;
    U32 mask = 0;
    U32 value = 0;
    /// For a shuffle: the lane to read.
    U32 source = 0;
  };

  struct Thread {
    runtime::CpuThread registers;
    U32 index = 0;
    /// Where it goes on; null until it first waits.
    void *resumeAt = nullptr;
    void *stack = nullptr;
    WarpRequest request;
    /// The call of `activeMask` in which it waits for an answer, or 0.
    U32 site = 0;
    U32 result = 0;
    /// The site of its last `wait`, and how often it has come there.
    U32 loop = 0;
    uint64_t rounds = 0;
  };

  /// Sets of lanes.
  struct Warp {
    U32 live = 0;
    U32 waiting = 0;
  };

  void makeReady(Thread &thread);
  Thread *takeReady();
  /// Runs `next`, or returns to `resume` if it is null, until somebody resumes
  /// the place saved in `from`.
  void switchTo(Thread *next, void *&from);
  /// Runs other threads until the running one is ready again.
  void suspend();
  void yield();
  [[noreturn]] void runFiber();
  void finish(const Thread &thread);

  void releaseBarrierIfFull();
  void checkBarrier();
  U32 waitInWarp(const WarpRequest &request);
  void completeIfGathered(const Thread &waiter);
  Diagnostic describeStall() const;

  const CpuKernel &kernel;
  const runtime::U64 *parameters;
  FirstFault &faults;
  /// Null unless the kernel is checked.
  std::unique_ptr<SharedMemoryChecker> checker;
  std::vector<Thread> threads;
  std::vector<Warp> warps;
  std::vector<void *> freeStacks;

  /// A ring, with room for the largest block.
  std::array<Thread *, LaunchLimits::threadsOnAnyDevice> ready{};
  size_t readyBegin = 0;
  size_t readyEnd = 0;
  Thread *running = nullptr;
  void *caller = nullptr;
  /// Where the fiber that gains control notes the place it came from.
  void **saveInto = nullptr;

  /// Since the block was last resumed.
  size_t yields = 0;
  bool hasProgressed = false;
  bool isAbandoned = false;

  size_t liveThreads = 0;
  std::vector<Thread *> atBarrier;
  U32 trueAtBarrier = 0;
  /// Of the last barrier. No later one can open before all have read these.
  U32 lastTrue = 0;
  U32 lastArrived = 0;
  /// A thread that named a mask without its own lane.
  const Thread *outsideMask = nullptr;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CPU_BLOCKSCHEDULER_H
