#ifndef KJIT_LIB_HOST_CORE_STREAMSBASE_H
#define KJIT_LIB_HOST_CORE_STREAMSBASE_H

#include "kjit/Host/Core/Stream.h"

namespace kjit {

class DeviceBase;

/// What the streams of both devices share: a wait throws the errors of the
/// kernels that it covers.
class StreamsBase : public Streams {
public:
  Stream create() final;
  std::unique_ptr<Event> createEvent(bool timed) final;
  void synchronize(StreamHandle stream) final;

  /// Whether it and the legacy default stream wait for each other.
  virtual bool isBlocking(StreamHandle stream) = 0;

protected:
  explicit StreamsBase(DeviceBase &device) : device(device) {}

  /// These three know nothing of errors.
  virtual Stream createPlainStream() = 0;
  virtual std::unique_ptr<Event> createPlainEvent(bool timed) = 0;
  virtual void waitFor(StreamHandle stream) = 0;

  DeviceBase &device;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CORE_STREAMSBASE_H
