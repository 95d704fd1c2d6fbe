// Where a device's memory comes from. A policy is a resource round another.

#ifndef KJIT_HOST_CORE_MEMORYRESOURCE_H
#define KJIT_HOST_CORE_MEMORYRESOURCE_H

#include "kjit/Host/Core/LaunchConfig.h"
#include "kjit/Support/Gates.h"

#include <memory>

namespace kjit {

/// A stream-ordered allocator. Any thread may call it, and a device does so
/// with its context current.
class KJIT_EXPORT MemoryResource {
public:
  static constexpr size_t alignment = 256;

  virtual ~MemoryResource() = default;

  /// Aligned memory for the work that `stream` queues from now on, or 0 if
  /// there is no room. `bytes` is not 0.
  virtual DevicePointer allocate(size_t bytes, StreamHandle stream) = 0;
  /// The work that `stream` has queued may still use the memory.
  virtual void deallocate(DevicePointer address, size_t bytes,
                          StreamHandle stream) noexcept = 0;
  /// Gives back what it keeps for later and no work uses.
  virtual void trim() {}
  /// Whether all streams may use the result of `allocate` at once.
  virtual bool isSynchronous() const { return false; }
};

/// Counts what passes through it.
class KJIT_EXPORT StatisticsResource final : public MemoryResource {
public:
  struct Counts {
    uint64_t allocations = 0;
    uint64_t frees = 0;
    uint64_t liveBytes = 0;
    uint64_t peakBytes = 0;
  };

  explicit StatisticsResource(std::shared_ptr<MemoryResource> upstream)
      : upstream(std::move(upstream)) {}

  Counts counts() const;

  DevicePointer allocate(size_t bytes, StreamHandle stream) override;
  void deallocate(DevicePointer address, size_t bytes,
                  StreamHandle stream) noexcept override;
  void trim() override { upstream->trim(); }
  bool isSynchronous() const override { return upstream->isSynchronous(); }

private:
  std::shared_ptr<MemoryResource> upstream;
  mutable ForkSafeMutex mutex;
  Counts total;
};

/// Has no room for more than `limit` bytes at once.
class KJIT_EXPORT LimitingResource final : public MemoryResource {
public:
  LimitingResource(std::shared_ptr<MemoryResource> upstream, size_t limit)
      : upstream(std::move(upstream)), available(limit) {}

  DevicePointer allocate(size_t bytes, StreamHandle stream) override;
  void deallocate(DevicePointer address, size_t bytes,
                  StreamHandle stream) noexcept override;
  void trim() override { upstream->trim(); }
  bool isSynchronous() const override { return upstream->isSynchronous(); }

private:
  std::shared_ptr<MemoryResource> upstream;
  ForkSafeMutex mutex;
  size_t available;
};

} // namespace kjit

#endif // KJIT_HOST_CORE_MEMORYRESOURCE_H
