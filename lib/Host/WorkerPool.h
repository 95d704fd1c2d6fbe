#ifndef KJIT_LIB_HOST_WORKERPOOL_H
#define KJIT_LIB_HOST_WORKERPOOL_H

#include <functional>
#include <memory>

namespace kjit {

/// Threads with large stacks, started at their first use and then kept. One
/// caller at a time may use the pool.
class WorkerPool {
public:
  WorkerPool();
  ~WorkerPool();

  /// Calls `job(0)` to `job(count - 1)`, each on a thread of its own, and
  /// waits for them all. It then rethrows what the first to fail threw.
  void run(unsigned count, const std::function<void(unsigned)> &job);

private:
  struct Worker;
  struct State;

  void forgetThreadsAfterFork();

  std::unique_ptr<State> state;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_WORKERPOOL_H
