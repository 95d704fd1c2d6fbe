#include "CudaContext.h"

#include "llvm/ADT/ScopeExit.h"

#include <algorithm>
#include <unordered_set>

using namespace kjit;

struct CudaCaptures::Kept {
  std::shared_ptr<const CudaContext> context;
  std::unordered_set<std::shared_ptr<const void>> objects;
};

static bool isActive(const cuda::Driver &driver, CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  driver.streamIsCapturing.unchecked(stream, &status);
  return status == CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

uint64_t CudaCaptures::of(CUstream stream) {
  if (isSameStream(reinterpret_cast<StreamHandle>(stream), 0))
    return 0;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t id = 0;
  CUgraph graph = nullptr;
  context.driver.streamGetCaptureInfo(stream, &status, &id, &graph, nullptr,
                                      nullptr);
  if (status == CU_STREAM_CAPTURE_STATUS_NONE)
    return 0;
  // A capture that has failed has no id, and takes no more work.
  if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
    return UINT64_MAX;
  // The driver does not promise that its ids start at 1.
  watch(id + 1, stream, graph);
  return id + 1;
}

CudaCaptures::Capture *CudaCaptures::find(uint64_t id) {
  auto found = std::ranges::find(captures, id, &Capture::id);
  return found == captures.end() ? nullptr : &*found;
}

void CudaCaptures::watch(uint64_t id, CUstream stream, CUgraph graph) {
  std::scoped_lock lock(mutex);
  if (find(id))
    return;
  CudaContext::Scope scope(context);
  const cuda::Driver &driver = context.driver;
  forgetEnded();

  using Owner = std::shared_ptr<Kept>;
  Owner kept = std::make_shared<Kept>(context.shared_from_this());
  // The driver calls it on a thread that may not call the driver.
  auto retire = [](void *given) {
    std::unique_ptr<Owner> owner(static_cast<Owner *>(given));
    std::shared_ptr<const CudaContext> home = (*owner)->context;
    CudaContext::putOff(std::move(home), std::move(*owner));
  };
  auto owner = std::make_unique<Owner>(kept);
  CUuserObject object = nullptr;
  driver.userObjectCreate(&object, owner.get(), retire, 1,
                          CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
  [[maybe_unused]] Owner *ownedByDriver = owner.release();
  // A graph that takes no objects leaves them alive for good, which is safe.
  driver.graphRetainUserObject.unchecked(graph, object, 1,
                                         CU_GRAPH_USER_OBJECT_MOVE);

  CUstream witness = nullptr;
  driver.streamCreate(&witness, CU_STREAM_NON_BLOCKING);
  captures.push_back({id, witness, kept});
  hasAny = true;
  CUevent event = nullptr;
  driver.eventCreate(&event, CU_EVENT_DISABLE_TIMING);
  llvm::scope_exit destroy([&] { driver.eventDestroy.unchecked(event); });
  // A fork that is joined at once adds nothing to the graph.
  for (auto [from, to] : {std::pair(stream, witness), {witness, stream}}) {
    driver.eventRecord(event, from);
    driver.streamWaitEvent(to, event, 0);
  }
}

void CudaCaptures::keep(CUstream stream,
                        const std::shared_ptr<const void> &object) {
  uint64_t id = of(stream);
  if (!id)
    return;
  std::shared_ptr<Kept> kept;
  std::scoped_lock lock(mutex);
  if (Capture *capture = find(id); capture && (kept = capture->kept.lock()))
    kept->objects.insert(object);
}

void CudaCaptures::forgetEnded() {
  std::erase_if(captures, [&](const Capture &capture) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    context.driver.streamIsCapturing.unchecked(capture.witness, &status);
    if (status != CU_STREAM_CAPTURE_STATUS_NONE)
      return false;
    context.driver.streamDestroy.unchecked(capture.witness);
    return true;
  });
  hasAny = !captures.empty();
}

bool CudaCaptures::isUnderway() {
  if (!mayBeUnderway())
    return false;
  std::scoped_lock lock(mutex);
  forgetEnded();
  return std::ranges::any_of(captures, [&](const Capture &capture) {
    return isActive(context.driver, capture.witness);
  });
}

void CudaCaptures::forgetAll() {
  for (const Capture &capture : std::exchange(captures, {}))
    context.driver.streamDestroy.unchecked(capture.witness);
}
