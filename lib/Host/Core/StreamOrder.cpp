#include "StreamOrder.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <atomic>

using namespace kjit;
using namespace kjit::tickets;

// kjit is not told when another library's stream ends, so it forgets the
// longest unused. Their errors are left to a wait for the whole device.
static constexpr size_t mostStreams = 4096;
static constexpr size_t mostStreamsCovered = 1024;

bool Coverage::erasCover(Ticket ticket) const {
  return eraOf(ticket) <= eraOfAll ||
         (!(ticket & ofIndependentStream) && eraOf(ticket) <= eraOfBlocking);
}

bool Coverage::covers(Ticket ticket) const {
  return ticket & ofAnyStream || erasCover(ticket) ||
         llvm::any_of(latest, [&](Ticket own) {
           return streamOf(own) == streamOf(ticket) && own >= ticket;
         });
}

void Coverage::addBlockingStreams(uint64_t era) {
  if (era <= eraOfBlocking)
    return;
  eraOfBlocking = era;
  llvm::erase_if(latest, [&](Ticket ticket) { return erasCover(ticket); });
}

void Coverage::add(Ticket ticket) {
  if (erasCover(ticket))
    return;
  auto *place =
      std::ranges::lower_bound(latest, streamOf(ticket), {}, streamOf);
  if (place != latest.end() && streamOf(*place) == streamOf(ticket)) {
    *place = std::max(*place, ticket);
    return;
  }
  latest.insert(place, ticket);
  if (latest.size() > mostStreamsCovered)
    latest.erase(std::ranges::min_element(latest, {}, eraOf));
}

void Coverage::add(const Coverage &other) {
  eraOfAll = std::max(eraOfAll, other.eraOfAll);
  addBlockingStreams(other.eraOfBlocking);
  if (other.latest.size() <= 2) {
    for (Ticket ticket : other.latest)
      add(ticket);
    return;
  }
  llvm::SmallVector<Ticket, 16> both;
  std::ranges::merge(latest, other.latest, std::back_inserter(both));
  latest.clear();
  for (Ticket ticket : both)
    if (!latest.empty() && streamOf(latest.back()) == streamOf(ticket))
      latest.back() = ticket;
    else if (!erasCover(ticket))
      latest.push_back(ticket);
  while (latest.size() > mostStreamsCovered)
    latest.erase(std::ranges::min_element(latest, {}, eraOf));
}

/// `CU_STREAM_PER_THREAD` is another stream on each thread. No stream's own
/// handle is odd.
static StreamHandle keyOf(StreamHandle stream) {
  constexpr StreamHandle perThread = 2;
  if (stream != perThread)
    return stream;
  static std::atomic<StreamHandle> threads = 0;
  static thread_local StreamHandle own = ++threads * 2 + 1;
  return own;
}

StreamOrder::Clock &StreamOrder::clockOf(StreamHandle stream) {
  if (isSameStream(stream, 0))
    return legacy;
  StreamHandle key = keyOf(stream);
  // A new stream may have the handle of one that has been destroyed.
  Kind kind = isBlocking(stream) ? Kind::Blocking : Kind::Independent;
  auto known = streams.find(key);
  return known != streams.end() && known->second.kind == kind
             ? known->second
             : start(key, kind);
}

StreamOrder::Clock &StreamOrder::start(StreamHandle key, Kind kind) {
  if (streams.size() >= mostStreams)
    streams.erase(std::ranges::min_element(streams, {}, [](const auto &entry) {
      return eraOf(entry.second.ticket);
    }));
  constexpr uint64_t numbers = (ofIndependentStream >> eraBits) - 1;
  Ticket ticket = (streamsSeen++ % numbers + 1) << eraBits;
  if (kind == Kind::Independent)
    ticket |= ofIndependentStream;
  return streams[key] = {kind, ticket};
}

StreamOrder::Clock &StreamOrder::advance(StreamHandle stream) {
  Clock &clock = clockOf(stream);
  if (clock.kind != Kind::Independent &&
      std::exchange(lastKind, clock.kind) != clock.kind)
    ++era;
  if (eraOf(clock.ticket) == era)
    return clock;

  clock.ticket += era - eraOf(clock.ticket);
  if (clock.kind == Kind::Legacy) {
    // A blocking stream's next work starts another era.
    clock.covered.addBlockingStreams(era);
    clock.covered.add(std::exchange(ofBlockingStreams, {}));
  } else if (clock.kind == Kind::Blocking) {
    clock.covered.add(legacy.covered);
  }
  clock.covered.add(clock.ticket);
  return clock;
}

Coverage StreamOrder::record(StreamHandle stream) {
  Coverage covered = advance(stream).covered;
  ++era;
  return covered;
}

void StreamOrder::delay(StreamHandle stream, const Coverage &earlier) {
  Clock &clock = advance(stream);
  clock.covered.add(earlier);
  if (clock.kind == Kind::Blocking)
    ofBlockingStreams.add(earlier);
}

Coverage StreamOrder::awaited(StreamHandle stream) {
  // Only a wait for the legacy stream waits for the other kind.
  if (isSameStream(stream, 0))
    return record(stream);
  ++era;
  auto known = streams.find(keyOf(stream));
  return known == streams.end() ? Coverage() : known->second.covered;
}
