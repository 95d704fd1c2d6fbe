#include "CudaStreams.h"

#include "Core/DeviceBase.h"

using namespace kjit;

static bool isReady(CUresult result) {
  if (result == CUDA_ERROR_NOT_READY)
    return false;
  cuda::checkWork(result);
  return true;
}

namespace {
class CudaEvent final : public Event {
public:
  CudaEvent(const CudaContext &context, bool timed) : context(context) {
    Scope scope(context);
    CUevent made = nullptr;
    driver.eventCreate(&made,
                       timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
    event = context.own(made, driver.eventDestroy);
  }

  uintptr_t handle() const override {
    return reinterpret_cast<uintptr_t>(event.get());
  }

  void record(StreamHandle stream) override {
    Scope scope(context);
    driver.eventRecord(event.get(), toDriver(stream));
  }

  void delay(StreamHandle stream) override {
    Scope scope(context);
    driver.streamWaitEvent(toDriver(stream), event.get(), 0);
  }

  bool isDone() override {
    Scope scope(context);
    return isReady(driver.eventQuery.unchecked(event.get()));
  }

  void wait() override {
    Scope scope(context);
    cuda::checkWork(driver.eventSynchronize.unchecked(event.get()));
  }

  double secondsUntil(const Event &end) const override {
    Scope scope(context);
    float milliseconds = 0;
    driver.eventElapsedTime(&milliseconds, event.get(),
                            reinterpret_cast<CUevent>(end.handle()));
    return milliseconds / 1000.0;
  }

private:
  using Scope = CudaContext::Scope;

  /// `event` keeps it alive.
  const CudaContext &context;
  const cuda::Driver &driver = context.driver;
  std::shared_ptr<CUevent_st> event;
};
} // namespace

std::unique_ptr<Event> kjit::makeCudaEvent(const CudaContext &context,
                                           bool timed) {
  return std::make_unique<CudaEvent>(context, timed);
}

std::unique_ptr<Event> CudaStreams::createPlainEvent(bool timed) {
  return makeCudaEvent(*cudaContext, timed);
}

std::shared_ptr<CUstream_st> kjit::makeCudaStream(const CudaContext &context,
                                                  unsigned flags) {
  CudaContext::Scope scope(context);
  CUstream stream = nullptr;
  context.driver.streamCreate(&stream, flags);
  return context.own(stream, context.driver.streamDestroy);
}

Stream CudaStreams::createPlainStream() {
  return Stream(makeCudaStream(*cudaContext, CU_STREAM_DEFAULT));
}

bool CudaStreams::isBlocking(StreamHandle stream) {
  CudaContext::Current current(*cudaContext);
  unsigned flags = 0;
  driver.streamGetFlags(toDriver(stream), &flags);
  return !(flags & CU_STREAM_NON_BLOCKING);
}

bool CudaStreams::isKnownIdle() {
  return !cudaContext->usesOtherStreams && cudaContext->mayWait() && isDone(0);
}

void CudaStreams::waitFor(StreamHandle stream) {
  Scope scope(*cudaContext);
  if (cudaContext->captures.of(toDriver(stream)))
    CudaContext::throwWaitInCapture();
  cuda::checkWork(driver.streamSynchronize.unchecked(toDriver(stream)));
}

void CudaStreams::finishCopies(StreamHandle stream) {
  DeviceBase::Waiting waiting(device);
  waitFor(stream);
}

bool CudaStreams::isDone(StreamHandle stream) {
  Scope scope(*cudaContext);
  return isReady(driver.streamQuery.unchecked(toDriver(stream)));
}

uint64_t CudaStreams::captureOf(StreamHandle stream) {
  if (isSameStream(stream, 0))
    return 0;
  CudaContext::Current current(*cudaContext);
  return cudaContext->captures.of(toDriver(stream));
}

bool CudaStreams::isCaptureUnderway() {
  if (!cudaContext->captures.mayBeUnderway())
    return false;
  Scope scope(*cudaContext);
  return cudaContext->captures.isUnderway();
}

void CudaStreams::keepForGraph(StreamHandle stream,
                               const std::shared_ptr<const void> &object) {
  CudaContext::Current current(*cudaContext);
  cudaContext->captures.keep(toDriver(stream), object);
}

void CudaStreams::order(StreamHandle first, StreamHandle then) {
  if (isSameStream(first, then))
    return;
  uint64_t capture = captureOf(first);
  if (capture != captureOf(then))
    return;
  CudaEvent event(*cudaContext, /*timed=*/false);
  event.record(first);
  event.delay(then);
  if (!capture)
    device.errors.delay(then, device.errors.record(first));
}

void CudaStreams::enqueueCopy(uint64_t to, uint64_t from, size_t bytes,
                              StreamHandle stream) {
  Scope scope(*cudaContext);
  // Asking also keeps anything from being freed until a capture has ended.
  if (!cudaContext->captures.of(toDriver(stream))) {
    device.errors.queue(stream);
    if (staged.tryCopy(to, from, bytes, stream))
      return;
  }
  if (bytes)
    cuda::checkWork(driver.memcpyAsync.unchecked(to, from, bytes,
                                                 cudaContext->queueOn(stream)));
}

void CudaStreams::enqueueFill(DevicePointer to, uint8_t value, size_t bytes,
                              StreamHandle stream) {
  Scope scope(*cudaContext);
  // Asking also keeps anything from being freed until a capture has ended.
  if (!cudaContext->captures.of(toDriver(stream)))
    device.errors.queue(stream);
  if (bytes)
    driver.memsetD8Async(to, value, bytes, cudaContext->queueOn(stream));
}
