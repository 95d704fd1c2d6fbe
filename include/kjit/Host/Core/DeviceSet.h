#ifndef KJIT_HOST_CORE_DEVICESET_H
#define KJIT_HOST_CORE_DEVICESET_H

#include "kjit/Host/Core/Device.h"

namespace kjit {

struct DeviceIdentity {
  std::string name;
  std::array<uint8_t, 16> uuid{};
};

/// The GPUs of the machine, with one `Device` for each context, or else the one
/// CPU device. Threads may share it. A wrong ordinal is an `Error`.
class KJIT_EXPORT DeviceSet {
public:
  virtual ~DeviceSet() = default;

  virtual DeviceKind kind() const = 0;
  virtual int count() const = 0;
  /// These three create no context. `which` is a `CUdevice_attribute`; the CPU
  /// has none.
  virtual DeviceIdentity identity(int ordinal) = 0;
  virtual std::optional<int> attribute(int ordinal, int which) const = 0;
  virtual bool canAccessPeer(int ordinal, int peer) const = 0;

  /// The primary context's device: the same object until that is lost.
  virtual std::shared_ptr<Device> open(int ordinal) = 0;
  /// The device of any context, by `Device::contextHandle`.
  virtual std::shared_ptr<Device> adopt(uintptr_t context) = 0;
  /// The device whose context is current on this thread, whoever made it so;
  /// null if there is none.
  virtual std::shared_ptr<Device> active() = 0;
  /// The active device. If there is none, the first becomes active.
  std::shared_ptr<Device> current();

  /// These change the thread's stack of contexts. `activate` replaces its top,
  /// or with null removes that, if there is one.
  virtual void activate(const Device *device) = 0;
  virtual void push(const Device &device) = 0;

  /// `Device::takeKernelErrors` of all that it has opened.
  virtual std::vector<KernelError> takeKernelErrors() = 0;

protected:
  void checkOrdinal(int ordinal) const;
};

} // namespace kjit

#endif // KJIT_HOST_CORE_DEVICESET_H
