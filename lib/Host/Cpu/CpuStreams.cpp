#include "CpuStreams.h"

#include "Core/DeviceBase.h"

#include <chrono>
#include <cstring>

using namespace kjit;

namespace {
class CpuEvent final : public Event {
public:
  explicit CpuEvent(bool timed) : timed(timed) {}

  uintptr_t handle() const override {
    return reinterpret_cast<uintptr_t>(this);
  }
  void record(StreamHandle stream) override {
    moment = std::chrono::steady_clock::now();
  }
  void delay(StreamHandle stream) override {}
  bool isDone() override { return true; }
  void wait() override {}

  double secondsUntil(const Event &end) const override {
    const auto &last = static_cast<const CpuEvent &>(end);
    if (!timed || !last.timed || !moment || !last.moment)
      throw Error("event-without-time"_diag,
                  "both events must be made with timing, and be recorded");
    return std::chrono::duration<double>(*last.moment - *moment).count();
  }

private:
  bool timed;
  std::optional<std::chrono::steady_clock::time_point> moment;
};

class CpuStreams final : public StreamsBase {
public:
  explicit CpuStreams(DeviceBase &device) : StreamsBase(device) {}

  void enqueueCopy(uint64_t to, uint64_t from, size_t bytes,
                   StreamHandle stream) override {
    device.errors.queue(stream);
    if (bytes)
      std::memmove(reinterpret_cast<void *>(to),
                   reinterpret_cast<const void *>(from), bytes);
  }

  void enqueueFill(DevicePointer to, uint8_t value, size_t bytes,
                   StreamHandle stream) override {
    device.errors.queue(stream);
    std::fill_n(reinterpret_cast<uint8_t *>(to), bytes, value);
  }

  void addCallback(StreamHandle stream,
                   const std::function<void(int)> &callback) override {
    callback(0);
  }

  void order(StreamHandle first, StreamHandle then) override {
    if (!isSameStream(first, then))
      device.errors.delay(then, device.errors.record(first));
  }

  bool isDone(StreamHandle stream) override { return true; }
  bool isKnownIdle() override { return true; }
  /// They are made, and a wait would only be for other threads' launches.
  void finishCopies(StreamHandle stream) override {}
  bool isBlocking(StreamHandle stream) override { return true; }

private:
  Stream createPlainStream() override {
    return Stream(std::make_shared<char>());
  }
  std::unique_ptr<Event> createPlainEvent(bool timed) override {
    return makeCpuEvent(timed);
  }
  void waitFor(StreamHandle stream) override { device.waitUntilIdle(); }
};
} // namespace

std::unique_ptr<StreamsBase> kjit::makeCpuStreams(DeviceBase &device) {
  return std::make_unique<CpuStreams>(device);
}

std::unique_ptr<Event> kjit::makeCpuEvent(bool timed) {
  return std::make_unique<CpuEvent>(timed);
}
