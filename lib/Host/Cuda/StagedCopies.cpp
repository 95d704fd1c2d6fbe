// A staged copy is cut into pieces. Each takes two steps through a pinned
// buffer: a transfer by the GPU, and a copy by one of the host's threads. Only
// the caller's thread calls the driver.
//
// The caller first waits for its stream, as it does in the driver's copy of so
// much pageable memory, and returns when the last piece has arrived. So the
// copy has its place in the stream's order, though another stream does it.

#include "StagedCopies.h"

#include "CopyThreads.h"
#include "CudaStreams.h"

#include "kjit/Host/Core/Cores.h"
#include "kjit/Support/Optimisations.h"

#include "llvm/ADT/ScopeExit.h"

#include <cmath>
#include <queue>

using namespace kjit;

namespace {
struct Route {
  bool isToDevice;
  uint64_t host;
  DevicePointer device;
  size_t bytes;
};

/// What the driver knows of an address.
struct Place {
  Place(const cuda::Driver &driver, uint64_t address) {
    CUpointer_attribute which[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *results[] = {&type, &isManaged, &gpu, &start, &bytes};
    driver.pointerGetAttributes(std::size(which), which, results, address);
  }

  unsigned type = 0;
  unsigned isManaged = 0;
  int gpu = 0;
  CUdeviceptr start = 0;
  size_t bytes = 0;
};

class Pipeline {
public:
  Pipeline(const Route &route, PinnedBuffers &buffers, CopyThreads &threads)
      : route(route), buffers(buffers), threads(threads) {}

  void run();

private:
  struct Piece {
    size_t offset;
    size_t bytes;
  };

  void startNextPiece(unsigned buffer);
  void finishPiece(unsigned buffer);
  void startTransfer(unsigned buffer);
  void startHostCopy(unsigned buffer);

  Route route;
  PinnedBuffers &buffers;
  CopyThreads &threads;
  /// By buffer.
  std::array<Piece, PinnedBuffers::count> pieces{};
  std::queue<unsigned> transferring;
  size_t bytesStarted = 0;
  size_t bytesFinished = 0;
};
} // namespace

/// Starting threads takes a time that grows with their number, and copying one
/// that falls with it. The sum is least at a square root.
static unsigned threadsFor(size_t bytes) {
  auto best = unsigned(std::lround(std::sqrt(bytes >> 20)));
  return std::min({best, StagedCopies::mostThreads, countCores()});
}

/// A whole buffer is as large as a huge page, so that no two threads fault on
/// one page of a new array. A shorter copy needs more pieces to share out.
static size_t pieceBytesFor(size_t bytes) {
  return PinnedBuffers::bytesEach / (bytes < size_t(64) << 20 ? 2 : 1);
}

void Pipeline::startNextPiece(unsigned buffer) {
  size_t pieceBytes = pieceBytesFor(route.bytes);
  size_t offset = bytesStarted;
  size_t bytes = std::min(route.bytes - offset,
                          pieceBytes - (route.host + offset) % pieceBytes);
  if (!bytes)
    return;
  pieces[buffer] = {offset, bytes};
  bytesStarted += bytes;
  route.isToDevice ? startHostCopy(buffer) : startTransfer(buffer);
}

void Pipeline::finishPiece(unsigned buffer) {
  bytesFinished += pieces[buffer].bytes;
  startNextPiece(buffer);
}

void Pipeline::startTransfer(unsigned buffer) {
  auto [offset, bytes] = pieces[buffer];
  uint64_t to = route.device + offset;
  auto from = reinterpret_cast<uint64_t>(buffers.data(buffer));
  if (!route.isToDevice)
    std::swap(to, from);
  buffers.startTransfer(buffer, to, from, bytes);
  transferring.push(buffer);
}

void Pipeline::startHostCopy(unsigned buffer) {
  auto [offset, bytes] = pieces[buffer];
  std::byte *to = buffers.data(buffer);
  auto *from = reinterpret_cast<std::byte *>(route.host + offset);
  if (!route.isToDevice)
    std::swap(to, from);
  threads.add({to, from, bytes, buffer});
}

void Pipeline::run() {
  for (unsigned buffer = 0; buffer < PinnedBuffers::count; ++buffer)
    startNextPiece(buffer);
  while (bytesFinished < route.bytes) {
    threads.help();
    while (std::optional<unsigned> buffer = threads.takeFinished())
      route.isToDevice ? startTransfer(*buffer) : finishPiece(*buffer);
    while (!transferring.empty() &&
           buffers.isTransferDone(transferring.front())) {
      unsigned buffer = transferring.front();
      transferring.pop();
      route.isToDevice ? finishPiece(buffer) : startHostCopy(buffer);
    }
  }
}

/// Nothing unless one side is pageable and the other lies in one allocation on
/// this GPU. The driver refuses a copy that overruns, before it writes a byte.
static std::optional<Route> findRoute(const CudaContext &context, uint64_t to,
                                      uint64_t from, size_t bytes) {
  auto isPageable = [&](uint64_t address) {
    return address && !Place(context.driver, address).type;
  };
  auto isOnThisGpu = [&](uint64_t address) {
    Place place(context.driver, address);
    return place.type == CU_MEMORYTYPE_DEVICE && !place.isManaged &&
           place.gpu == context.gpu &&
           bytes <= place.start + place.bytes - address;
  };
  if (isPageable(from) && isOnThisGpu(to))
    return Route{/*isToDevice=*/true, from, to, bytes};
  if (isPageable(to) && isOnThisGpu(from))
    return Route{/*isToDevice=*/false, to, from, bytes};
  return std::nullopt;
}

/// Unlike a wait for the stream itself, this covers the work of other streams
/// that a copy on it would come after.
static void waitForTurn(const CudaContext &context, StreamHandle stream) {
  std::unique_ptr<Event> turn = makeCudaEvent(context, /*timed=*/false);
  turn->record(stream);
  turn->wait();
}

bool StagedCopies::pin() {
  try {
    if (!buffers)
      buffers.emplace(context);
  } catch (const Error &) {
    cannotPin = true;
  }
  return buffers.has_value();
}

bool StagedCopies::tryCopy(uint64_t to, uint64_t from, size_t bytes,
                           StreamHandle stream) {
  if (bytes < leastBytes || cannotPin ||
      OptimisationSet::disabledByEnvironment().contains(
          Optimisation::StagedCopies))
    return false;
  unsigned threadCount = threadsFor(bytes);
  std::optional<Route> route = findRoute(context, to, from, bytes);
  if (threadCount < leastThreads || !route || !context.mayWait() ||
      (bytesSeen += bytes) < bytesBeforePinning)
    return false;

  waitForTurn(context, stream);
  if (isInUse.exchange(true))
    return false;
  llvm::scope_exit release([&] { isInUse = false; });
  if (!pin())
    return false;
  CopyThreads threads(threadCount - 1, PinnedBuffers::count);
  if (!threads.hasAny())
    return false;
  // After a failure, a transfer must not land in the next copy's piece.
  llvm::scope_exit drain([&] { buffers->drain(); });
  Pipeline(*route, *buffers, threads).run();
  return true;
}
