#ifndef KJIT_LIB_HOST_CPU_WORKERPOOL_H
#define KJIT_LIB_HOST_CPU_WORKERPOOL_H

#include "FiberStacks.h"
#include "InterruptWatch.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>

namespace kjit {

/// Threads with large stacks, started at their first use and then kept. One
/// caller at a time may use the pool, and no child of a fork.
class WorkerPool {
public:
  WorkerPool();
  ~WorkerPool();

  /// On the caller's thread it gets a function that makes the watch's check on
  /// that thread's own stack; on the others, null.
  using Job = llvm::function_ref<void(InterruptWatch::Action askForCheck)>;

  /// Calls `job` on this thread, with as large a stack, and on up to `helpers`
  /// others if they come before that call returns. So a short job waits for no
  /// thread to wake. When all calls have returned, it rethrows what the first
  /// to fail threw.
  void run(unsigned helpers, Job job, InterruptWatch &interrupts);

private:
  struct State;

  std::unique_ptr<State> state;
  std::optional<FiberStacks> callersStack;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CPU_WORKERPOOL_H
