#ifndef KJIT_LIB_HOST_CORE_DEVICEHEAP_H
#define KJIT_LIB_HOST_CORE_DEVICEHEAP_H

#include "kjit/Host/Core/Device.h"
#include "kjit/Host/Heap.h"
#include "kjit/Runtime/Context.h"
#include "kjit/Support/Gates.h"

#include <atomic>
#include <set>

namespace kjit {

class DeviceBase;

/// The host's side of the heap in runtime/, on either device.
class DeviceHeap final : public Heap {
public:
  explicit DeviceHeap(DeviceBase &device) : device(device) {}

  /// Takes the block, unless that is done. It comes before each load and launch
  /// of code that may allocate.
  void prepare();
  /// Gives the block back, unless something is allocated in it.
  bool vacate();
  /// In the device's addresses. It has no units before `prepare`.
  runtime::HeapLayout layout();

  // In HeapSweep.cpp.
  /// The host holds a reference to this owner, or is about to.
  void addView(DevicePointer owner);
  void removeView(DevicePointer owner);
  /// For the CPU device, when no kernel runs: frees all that neither a handle
  /// nor a view holds.
  void sweep();

  size_t size() override;
  void resize(size_t bytes) override;
  size_t bytesInUse() override;
  void enableStatistics(bool enabled) override;
  bool statisticsEnabled() override;
  HeapStatistics statistics() override;
  void resetStatistics() override;
  void failAllocation(uint64_t nth) override;

private:
  size_t defaultBytes() const;
  /// For an idle device.
  size_t countBytesInUse();
  void takeBlock(size_t bytes);
  template <typename Field>
  void set(Field runtime::Context::*field, const Field &value);

  DeviceBase &device;
  /// Recursive, because the calls build on each other. It is never held while
  /// the memory resource is called, which may wait for Python's lock, nor in a
  /// wait for the device.
  ForkSafe<std::recursive_mutex> mutex;
  Buffer block;
  runtime::HeapLayout current{};
  /// What `resize` asked for.
  std::optional<size_t> chosenBytes;
  std::atomic<bool> hasBlock = false;
  std::multiset<DevicePointer> viewedOwners;
  bool isCounting = false;
  runtime::U32 epoch = 0;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CORE_DEVICEHEAP_H
