#ifndef KJIT_LIB_HOST_CPU_DEADLOCKS_H
#define KJIT_LIB_HOST_CPU_DEADLOCKS_H

#include "CpuKernel.h"

#include <chrono>
#include <map>
#include <mutex>

namespace kjit {

/// Threads that cannot go on, by the place where they wait.
class Waiters {
public:
  void add(const runtime::CpuThread &thread, runtime::U32 site, bool polls);
  /// The deadlock of threads of which some poll.
  Diagnostic describePolling(const CpuKernel &kernel) const;
  /// Gives `fault` a note for each place.
  void addNotes(Diagnostic &fault, const CpuKernel &kernel) const;

private:
  struct Group {
    size_t count = 0;
    /// The first of them.
    Dim3 block;
    Dim3 thread;
    bool polls = false;
  };
  std::map<runtime::U32, Group> groups;
};

/// Tells when every worker of a launch has only threads that wait for memory to
/// change. An era is a time in which no worker has told of progress.
class StallWatch {
public:
  using Era = uint64_t;
  using Clock = std::chrono::steady_clock;

  /// One worker, for as long as it has blocks.
  class Member {
  public:
    explicit Member(StallWatch &watch);
    Member(const Member &) = delete;
    ~Member();

    /// Says that this worker's threads have done nothing but wait since it saw
    /// `era` begin; `addWaiters` lists them. If all have said so, it gives the
    /// time at which the last did, and all their threads.
    std::optional<std::pair<Clock::time_point, Waiters>>
    reportStuck(Era era, const std::function<void(Waiters &)> &addWaiters);

  private:
    StallWatch &watch;
    std::optional<Era> reported;
  };

  Era era() const { return current; }
  void noteProgress() { ++current; }

private:
  std::atomic<Era> current = 0;
  std::mutex mutex;
  size_t members = 0;
  /// Of the era in which a worker last reported.
  struct {
    Era era = 0;
    size_t members = 0;
    Clock::time_point since;
    Waiters waiters;
  } stuck;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CPU_DEADLOCKS_H
