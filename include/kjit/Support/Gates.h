// Keeps a fork, and the process's exit, from falling in the middle of another
// thread's work.

#ifndef KJIT_SUPPORT_GATES_H
#define KJIT_SUPPORT_GATES_H

#include "kjit/Support/Export.h"

#include <atomic>
#include <cstdint>
#include <mutex>

namespace kjit {

/// A thread enters a gate for work that ends by itself, and may enter again
/// while it is inside. Whoever closes the gate waits for that work.
enum class Gate : uint8_t {
  /// For work that holds a lock, ours or LLVM's, which a child would inherit.
  /// `fork` closes it.
  Fork,
  /// For work in NVIDIA's compilers, whose static destructors would run beside
  /// it.
  Exit,
};

KJIT_EXPORT void enterGate(Gate gate);
KJIT_EXPORT void leaveGate(Gate gate);
/// Returns when no other thread is inside, and lets none in until `openGate`.
/// From inside it does not wait, since the others may be waiting for us.
KJIT_EXPORT void closeGate(Gate gate);
KJIT_EXPORT void openGate(Gate gate);

/// For an interpreter whose threads fork only while they hold its lock, which
/// the work inside may need. It must close `Gate::Fork` itself, without that
/// lock. Threads that hold it are then let in, because they keep the fork away.
KJIT_EXPORT void setInterpreterLock(bool (*isHeldByThisThread)());

/// How many forks lie between this process and the one that loaded kjit.
KJIT_EXPORT unsigned forkGeneration();

class InsideGate {
public:
  explicit InsideGate(Gate gate) : gate(gate) { enterGate(gate); }
  InsideGate(const InsideGate &) = delete;
  ~InsideGate() { leaveGate(gate); }

private:
  Gate gate;
};

/// A mutex that no other thread holds at a fork.
template <typename Mutex>
class ForkSafe {
public:
  void lock() {
    enterGate(Gate::Fork);
    mutex.lock();
  }
  // NOLINTNEXTLINE(readability-identifier-naming)
  bool try_lock() {
    enterGate(Gate::Fork);
    if (mutex.try_lock())
      return true;
    leaveGate(Gate::Fork);
    return false;
  }
  void unlock() {
    mutex.unlock();
    leaveGate(Gate::Fork);
  }

private:
  Mutex mutex;
};

using ForkSafeMutex = ForkSafe<std::mutex>;

/// State that is in use for too long for a fork to wait. A child makes its own,
/// and never touches or frees its parent's.
template <typename T>
class PerProcess {
public:
  PerProcess() = default;
  PerProcess(const PerProcess &) = delete;
  ~PerProcess() {
    if (isOurs(current))
      delete current.load();
  }

  T &get() {
    Made *seen = current;
    if (isOurs(seen))
      return seen->value;
    auto *made = new Made;
    if (current.compare_exchange_strong(seen, made))
      return made->value;
    delete made;
    return seen->value;
  }

private:
  struct Made {
    unsigned generation = forkGeneration();
    T value;
  };

  static bool isOurs(const Made *made) {
    return made && made->generation == forkGeneration();
  }

  std::atomic<Made *> current = nullptr;
};

} // namespace kjit

#endif // KJIT_SUPPORT_GATES_H
