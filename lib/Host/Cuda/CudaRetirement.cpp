// When a context's objects go. Their last owner may be a collector, which runs
// at any moment and on any thread. So it must not spoil a graph that is being
// captured, nor wait for a stream's callback.

#include "CudaContext.h"

#include "llvm/Support/SaveAndRestore.h"

#include <algorithm>

using namespace kjit;

namespace {
struct Retired {
  std::shared_ptr<const CudaContext> context;
  std::shared_ptr<const void> object;
};

/// One for the process, since a graph may outlive every handle of its device.
struct Queue {
  std::mutex mutex;
  std::vector<Retired> items;
  std::atomic<bool> hasAny = false;
};
} // namespace

/// Never destroyed: the driver may be gone before the process's destructors.
static Queue &queue() {
  static auto *instance = new Queue;
  return *instance;
}

static thread_local bool isInCallback = false;
static thread_local bool isGathering = false;
static thread_local bool isReleasing = false;

void CudaContext::checkNotInCallback() {
  if (isInCallback)
    throw Error(
        "device-in-callback"_diag,
        "a stream's callback cannot use the GPU, whose later work waits "
        "for it; hand the work to another thread");
}

void CudaContext::addCallback(StreamHandle stream,
                              std::function<void(int)> callback) const {
  struct Callback {
    PendingCallback pending;
    std::function<void(int)> function;
  };
  auto call = [](CUstream, CUresult status, void *given) {
    llvm::SaveAndRestore inCallback(isInCallback, true);
    std::unique_ptr<Callback>(static_cast<Callback *>(given))->function(status);
  };
  auto owner = std::make_unique<Callback>();
  owner->function = std::move(callback);
  Scope scope(*this);
  if (captures.of(reinterpret_cast<CUstream>(stream)))
    throw Error(
        "callback-in-capture"_diag,
        "a graph cannot capture a callback; add it after the graph's launch");
  // Unlike a host function, it is also called after a fault.
  driver.streamAddCallback(queueOn(stream), call, owner.get(), 0);
  [[maybe_unused]] Callback *ownedByDriver = owner.release();
}

/// The context is current.
static bool seesCapture(const CudaContext &context) {
  if (context.captures.isUnderway())
    return true;
  // The default stream tells of the streams that it would wait for.
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  CUresult result =
      context.driver.streamIsCapturing.unchecked(nullptr, &status);
  if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
    return true;
  cuda::checkWork(result);
  return false;
}

bool CudaContext::isAnyStreamCapturing() const {
  bool isCapturing = false;
  releaseWith([&] { isCapturing = seesCapture(*this); });
  return isCapturing;
}

bool CudaContext::mayRelease() const {
  return !isInCallback && !(captures.mayBeUnderway() && isAnyStreamCapturing());
}

bool CudaContext::mayWait() const {
  return !isInCallback && !PendingCallback::any() && !isAnyStreamCapturing();
}

/// `cuCtxSynchronize` spoils every capture in the context, and nothing tells of
/// one that kjit has no part in. `cuMemFree` waits for the same work, as the
/// driver cannot know which kernels use the memory, and spoils none.
CUresult CudaContext::waitBesideCaptures() const {
  CUdeviceptr address = 0;
  if (driver.memAlloc.unchecked(&address, 1) != CUDA_SUCCESS)
    return driver.ctxSynchronize.unchecked();
  return driver.memFree.unchecked(address);
}

void CudaContext::waitUntilIdle() const {
  Scope scope(*this);
  if (!isReleasing && seesCapture(*this))
    throwWaitInCapture();
  usesOtherStreams = false;
  cuda::checkWork(isReleasing ? waitBesideCaptures()
                              : driver.ctxSynchronize.unchecked());
}

void CudaContext::throwWaitInCapture() {
  throw Error("wait-in-capture"_diag,
              "nothing can wait for a stream while a graph is being captured "
              "from it; wait, or copy to the host, after the capture");
}

void CudaContext::putOff(std::shared_ptr<const CudaContext> context,
                         std::shared_ptr<const void> object) {
  std::scoped_lock lock(queue().mutex);
  queue().items.push_back({std::move(context), std::move(object)});
  queue().hasAny = true;
}

void CudaContext::retire(std::shared_ptr<const void> object) const {
  if (isGathering || !mayWait())
    return putOff(shared_from_this(), std::move(object));
  releaseWith([&] { waitBesideCaptures(); });
  llvm::SaveAndRestore releasing(isReleasing, true);
  object.reset();
}

void CudaContext::releaseRetired(const std::function<void()> &retireMore) {
  if (retireMore) {
    llvm::SaveAndRestore gathering(isGathering, true);
    retireMore();
  }
  if (isInCallback || !queue().hasAny)
    return;
  std::vector<Retired> items;
  if (std::scoped_lock lock(queue().mutex); queue().hasAny.exchange(false))
    items.swap(queue().items);

  llvm::SaveAndRestore gathering(isGathering, false);
  llvm::SaveAndRestore releasing(isReleasing, true);
  std::ranges::sort(items, {}, &Retired::context);
  const CudaContext *context = nullptr;
  bool isIdle = false;
  for (Retired &item : items) {
    if (std::exchange(context, item.context.get()) != item.context.get()) {
      isIdle = !context->isAnyStreamCapturing();
      if (isIdle)
        context->releaseWith([&] { context->waitBesideCaptures(); });
    }
    if (isIdle)
      item.object.reset();
    else
      putOff(item.context, std::move(item.object));
  }
}
