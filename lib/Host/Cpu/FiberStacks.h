#ifndef KJIT_LIB_HOST_CPU_FIBERSTACKS_H
#define KJIT_LIB_HOST_CPU_FIBERSTACKS_H

#include "kjit/Runtime/Cpu.h"

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>

namespace kjit {

/// Stacks with a guard below each. They take memory only as they are used.
class FiberStacks {
public:
  /// How many a device may hold. Each costs two of the mappings that Linux
  /// allows a process, and half of those are left to the rest of it.
  static size_t budget();

  explicit FiberStacks(size_t count,
                       size_t usableBytes = runtime::fiberStackBytes);

  size_t size() const { return count; }
  /// The end from which a stack grows down.
  void *top(size_t index) const;

private:
  std::shared_ptr<std::byte> memory;
  size_t count = 0;
  size_t slotBytes = 0;
};

/// Lends sets of stacks within the budget, and keeps those that come back.
class StackPool {
public:
  /// Null if too many are lent. The pool must outlive the set.
  std::shared_ptr<const FiberStacks> borrow(size_t count);

private:
  std::mutex mutex;
  /// By size.
  std::multimap<size_t, FiberStacks> spare;
  size_t spareStacks = 0;
  size_t lentStacks = 0;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CPU_FIBERSTACKS_H
