#include "DeviceBase.h"

using namespace kjit;

static std::atomic<size_t> pendingCallbacks = 0;

PendingCallback::PendingCallback() { ++pendingCallbacks; }
PendingCallback::~PendingCallback() { --pendingCallbacks; }
bool PendingCallback::any() { return pendingCallbacks != 0; }

namespace {
/// An event that knows which launches it comes after.
class CoveringEvent final : public Event {
public:
  CoveringEvent(std::shared_ptr<DeviceBase> device,
                std::unique_ptr<Event> plain)
      : device(std::move(device)), plain(std::move(plain)) {}

  uintptr_t handle() const override { return plain->handle(); }
  bool isDone() override { return plain->isDone(); }

  void record(StreamHandle stream) override {
    // Work that is captured does not run, and so orders nothing.
    Coverage now = device->streams().isCapturing(stream)
                       ? Coverage()
                       : device->errors.record(stream);
    plain->record(stream);
    std::scoped_lock lock(mutex);
    covered = std::move(now);
  }

  void delay(StreamHandle stream) override {
    plain->delay(stream);
    if (!device->streams().isCapturing(stream))
      device->errors.delay(stream, coverage());
  }

  void wait() override {
    DeviceBase::Waiting waiting(*device);
    plain->wait();
  }

  void throwKernelError() override {
    device->checkNotLost();
    device->errors.throwFirst(coverage());
  }

  double secondsUntil(const Event &end) const override {
    return plain->secondsUntil(*static_cast<const CoveringEvent &>(end).plain);
  }

private:
  Coverage coverage() {
    std::scoped_lock lock(mutex);
    return covered;
  }

  std::shared_ptr<DeviceBase> device;
  std::unique_ptr<Event> plain;
  ForkSafeMutex mutex;
  Coverage covered;
};
} // namespace

std::unique_ptr<Event> StreamsBase::createEvent(bool timed) {
  return std::make_unique<CoveringEvent>(device.shared_from_this(),
                                         createPlainEvent(timed));
}

Stream StreamsBase::create() {
  Stream stream = createPlainStream();
  device.errors.create(stream.handle());
  return stream;
}

void StreamsBase::synchronize(StreamHandle stream) {
  Coverage covered = device.errors.awaited(stream);
  DeviceBase::Waiting waiting(device);
  waitFor(stream);
  device.errors.throwFirst(covered);
}
