#include "DeviceBase.h"

#include "kjit/Support/Text.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <atomic>
#include <bit>

using namespace kjit;
using namespace kjit::runtime;
using tickets::eraOf;
using tickets::streamOf;

KernelErrors::KernelErrors(DeviceBase &device)
    : device(device), order([&device](StreamHandle stream) {
        return device.streams().isBlocking(stream);
      }) {}

void KernelErrors::start(std::shared_ptr<ErrorBoard> hostBoard) {
  board = std::move(hostBoard);
  board->hasNews = 0;
  std::ranges::fill(board->ready, 0);
}

U32 KernelErrors::addModule(std::vector<ErrorSite> sites) {
  std::scoped_lock lock(mutex);
  hasHadSites |= !sites.empty();
  sitesByModule[++lastModuleId] = std::move(sites);
  return lastModuleId;
}

bool KernelErrors::arePossible() {
  std::scoped_lock lock(mutex);
  return hasHadSites;
}

void KernelErrors::removeModule(U32 moduleId) {
  std::scoped_lock lock(mutex);
  collect();
  sitesByModule.erase(moduleId);
}

Ticket KernelErrors::queueLaunch(StreamHandle stream, bool canFail) {
  std::scoped_lock lock(mutex);
  if (!canFail)
    return order.queue(stream);
  // A thread of the parent may have claimed a slot that it will never fill.
  if (std::exchange(generation, forkGeneration()) != forkGeneration()) {
    collect();
    device.store(device.context.data() + offsetof(Context, claims),
                 std::array<Ticket, errorSlots>{});
  }
  // So that a program which never waits does not fill the board.
  collect();
  return order.queue(stream);
}

void KernelErrors::queue(StreamHandle stream) {
  std::scoped_lock lock(mutex);
  order.queue(stream);
}

Coverage KernelErrors::record(StreamHandle stream) {
  std::scoped_lock lock(mutex);
  return order.record(stream);
}

void KernelErrors::delay(StreamHandle stream, const Coverage &earlier) {
  std::scoped_lock lock(mutex);
  order.delay(stream, earlier);
}

Coverage KernelErrors::awaited(StreamHandle stream) {
  std::scoped_lock lock(mutex);
  return order.awaited(stream);
}

Coverage KernelErrors::everything() {
  std::scoped_lock lock(mutex);
  return order.everything();
}

void KernelErrors::create(StreamHandle stream) {
  std::scoped_lock lock(mutex);
  order.create(stream);
}

static std::string formatMessage(const ErrorSite &site,
                                 const ErrorRecord &record) {
  std::string message;
  for (size_t i = 0; i < site.text.size(); ++i) {
    message += site.text[i];
    if (i >= site.values.size() || i >= std::size(record.values))
      continue;
    ScalarType type = site.values[i];
    U64 bits = record.values[i];
    message += concat(type.isIntegerOrBool()
                          ? Scalar::ofInteger(type, int64_t(bits))
                          : Scalar::ofFloat(type, std::bit_cast<double>(bits)));
  }
  return message;
}

static Dim3 toDim3(const U32 (&index)[3]) {
  return {index[0], index[1], index[2]};
}

void KernelErrors::keep(const ErrorRecord &record) {
  // A launch that still runs when its slot is freed may claim another.
  if (llvm::is_contained(
          llvm::map_range(failures, [](auto &each) { return each.ticket; }),
          record.ticket))
    return;

  // A kernel that writes out of bounds can spoil the record.
  ErrorSite site{"RuntimeError", {"a kernel overwrote the error record"}};
  auto module = sitesByModule.find(record.moduleId);
  if (module != sitesByModule.end() && record.site < module->second.size())
    site = module->second[record.site];
  failures.insert(
      std::ranges::upper_bound(failures, eraOf(record.ticket), {},
                               [](auto &each) { return eraOf(each.ticket); }),
      {record.ticket,
       forkGeneration(),
       {site.exception, formatMessage(site, record), site.location,
        toDim3(record.block), toDim3(record.thread), site.isStrayIndex}});

  // A stream that fails again and again with no wait keeps its earliest
  // errors, and its latest.
  constexpr ptrdiff_t mostOfAStream = 256;
  auto isOfStream = [&](const Failure &failure) {
    return streamOf(failure.ticket) == streamOf(record.ticket);
  };
  if (llvm::count_if(failures, isOfStream) > mostOfAStream) {
    auto last = std::find_if(failures.rbegin(), failures.rend(), isOfStream);
    failures.erase(std::find_if(last + 1, failures.rend(), isOfStream).base() -
                   1);
  }
}

void KernelErrors::collect() {
  std::atomic_ref hasNews(board->hasNews);
  if (!hasNews.load())
    return;
  hasNews.store(0);
  DevicePointer context = device.context.data();
  device.store(context + offsetof(Context, failure), FailureState{});
  for (unsigned slot = 0; slot < errorSlots; ++slot) {
    std::atomic_ref ready(board->ready[slot]);
    if (!ready.load())
      continue;
    keep(board->records[slot]);
    ready.store(0);
    device.store(context + offsetof(Context, claims) + slot * sizeof(Ticket),
                 Ticket(0));
  }
}

void KernelErrors::throwFirst(const Coverage &covered) {
  std::scoped_lock lock(mutex);
  collect();
  auto first = llvm::find_if(failures, [&](const Failure &failure) {
    return covered.covers(failure.ticket);
  });
  if (first == failures.end())
    return;
  Failure thrown = std::move(*first);
  std::erase_if(failures, [&](const Failure &failure) {
    return streamOf(failure.ticket) == streamOf(thrown.ticket) &&
           covered.covers(failure.ticket);
  });
  throw KernelError(std::move(thrown.details));
}

std::vector<KernelError> KernelErrors::takeAll(bool isReadable) {
  std::scoped_lock lock(mutex);
  if (isReadable)
    collect();
  std::vector<KernelError> firsts;
  std::vector<uint64_t> streams;
  for (Failure &failure : std::exchange(failures, {})) {
    if (failure.generation != forkGeneration() ||
        llvm::is_contained(streams, streamOf(failure.ticket)))
      continue;
    streams.push_back(streamOf(failure.ticket));
    firsts.emplace_back(std::move(failure.details));
  }
  return firsts;
}
