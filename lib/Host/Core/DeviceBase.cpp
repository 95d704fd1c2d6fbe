#include "DeviceBase.h"

#include "kjit/Support/Text.h"

#include <utility>

using namespace kjit;
using runtime::Context;

DeviceBase::Registration::Registration(std::shared_ptr<DeviceBase> owner,
                                       const Binary &binary)
    : device(std::move(owner)), usesHeap(binary.usesHeap) {
  prepareHeap();
  moduleId = device->errors.addModule(binary.errorSites);
}

void DeviceBase::Registration::prepareHeap() const {
  if (usesHeap)
    device->kernelHeap.prepare();
}

DeviceBase::Registration::~Registration() {
  try {
    device->checkNotLost();
    device->errors.removeModule(moduleId);
  } catch (const std::exception &) {
    // The context is lost or broken, which the next wait reports.
    return;
  }
}

void DeviceBase::Registration::link(DevicePointer address) const {
  auto *shared = reinterpret_cast<Context *>(device->context.data());
  device->store(address, runtime::ModuleLink{shared, moduleId});
}

void DeviceBase::startRuntime(std::shared_ptr<runtime::ErrorBoard> board,
                              DevicePointer boardOnDevice) {
  errors.start(std::move(board));
  context = allocate(sizeof(Context));
  store(context.data(),
        Context{.errors =
                    reinterpret_cast<runtime::ErrorBoard *>(boardOnDevice)});
}

struct DeviceBase::Waiting {
  explicit Waiting(DeviceBase &device) : device(device) { ++device.waiters; }
  Waiting(const Waiting &) = delete;
  ~Waiting() { --device.waiters; }

  DeviceBase &device;
};

/// An event that knows which launches it comes after.
class DeviceBase::CoveringEvent final : public Event {
public:
  CoveringEvent(std::shared_ptr<DeviceBase> device, bool timed)
      : device(std::move(device)),
        plain(this->device->createPlainEvent(timed)) {}

  uintptr_t handle() const override { return plain->handle(); }
  bool isDone() override { return plain->isDone(); }

  void record(StreamHandle stream) override {
    // Work that is captured does not run, and so orders nothing.
    Coverage now = device->isCapturing(stream) ? Coverage()
                                               : device->errors.record(stream);
    plain->record(stream);
    std::scoped_lock lock(mutex);
    covered = std::move(now);
  }

  void delay(StreamHandle stream) override {
    plain->delay(stream);
    if (!device->isCapturing(stream))
      device->errors.delay(stream, coverage());
  }

  void wait() override {
    Waiting waiting(*device);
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

std::unique_ptr<Event> DeviceBase::createEvent(bool timed) {
  return std::make_unique<CoveringEvent>(shared_from_this(), timed);
}

Stream DeviceBase::createStream() {
  Stream stream = createPlainStream();
  errors.create(stream.handle());
  return stream;
}

void DeviceBase::synchronize() {
  Coverage covered = errors.everything();
  Waiting waiting(*this);
  waitUntilIdle();
  errors.throwFirst(covered);
}

void DeviceBase::synchronizeStream(StreamHandle stream) {
  Coverage covered = errors.awaited(stream);
  Waiting waiting(*this);
  waitFor(stream);
  errors.throwFirst(covered);
}

void DeviceBase::finishCopies(StreamHandle stream) {
  // The CPU has made them, and would only wait for other threads' launches.
  if (kind() == DeviceKind::Cpu)
    return;
  Waiting waiting(*this);
  waitFor(stream);
}

std::vector<KernelError> DeviceBase::takeKernelErrors() {
  try {
    checkNotLost();
    // What a daemon thread waits for may never end, nor may a callback now.
    if (kind() == DeviceKind::Cuda && errors.arePossible() && !waiters &&
        !PendingCallback::any())
      waitUntilIdle();
    return errors.takeAll(/*isReadable=*/true);
  } catch (const Error &) {
    return errors.takeAll(/*isReadable=*/false);
  }
}

void DeviceBase::copyToHost(std::span<std::byte> to, DevicePointer from) {
  synchronize();
  read(to, from);
}

Buffer DeviceBase::borrowScratch(size_t bytes) {
  if (std::scoped_lock lock(mutex); scratch.size() >= bytes)
    return std::exchange(scratch, {});
  return allocate(bytes);
}

void DeviceBase::returnScratch(Buffer buffer) {
  constexpr size_t largestKept = size_t(32) << 20;
  std::scoped_lock lock(mutex);
  if (buffer.size() > scratch.size() && buffer.size() <= largestKept)
    std::swap(scratch, buffer);
}

void DeviceBase::throwOutOfMemory(size_t bytes) const {
  throw Error("out-of-memory"_diag,
              concat(name(), " has no room for ", bytes, " more bytes"));
}
