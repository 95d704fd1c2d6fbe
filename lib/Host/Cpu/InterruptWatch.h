#ifndef KJIT_LIB_HOST_CPU_INTERRUPTWATCH_H
#define KJIT_LIB_HOST_CPU_INTERRUPTWATCH_H

#include "kjit/Runtime/Cpu.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <atomic>
#include <chrono>
#include <exception>

namespace kjit {

inline constexpr std::chrono::milliseconds interruptPeriod(50);

/// Calls what `setInterruptCheck` was given, if anything.
void checkForInterrupt();

/// Lets that check stop one launch on the CPU device.
///
/// While the launch runs, a thread sets the kernel's attention word once in
/// each period. Generated code then calls `kjitCpuAttend`, where the launching
/// thread makes the check. If that throws, the word stays set, and each worker
/// drops the kernel's frames at its next call.
class InterruptWatch {
public:
  using Action = llvm::function_ref<void()>;

  /// Without a word, nothing stops the kernel's own code.
  explicit InterruptWatch(runtime::U32 *attention);
  InterruptWatch(const InterruptWatch &) = delete;
  ~InterruptWatch();

  /// Makes this thread one of the launch's for a while.
  class Worker {
  public:
    /// `askForCheck` has `check` called on the launching thread's own stack, if
    /// this is that thread. `leave` does not return.
    Worker(InterruptWatch &watch, Action askForCheck, Action leave);
    Worker(const Worker &) = delete;
    ~Worker();

    void attend();

  private:
    InterruptWatch &watch;
    Action askForCheck;
    Action leave;
    /// A check may itself launch.
    Worker *outer;
  };

  /// For the launching thread.
  void check() noexcept;
  /// Likewise, once it runs no more of the kernel, and so needs no reminder.
  void stopReminders();
  /// For when all workers have stopped.
  void throwIfInterrupted() const;

private:
  struct Reminders;

  runtime::U32 ownWord = 0;
  std::atomic_ref<runtime::U32> attention;
  Reminders *reminders = nullptr;
  /// A short launch is never interrupted.
  bool hasSeenAPeriodEnd = false;
  std::atomic<bool> isStopping = false;
  std::exception_ptr cause;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CPU_INTERRUPTWATCH_H
