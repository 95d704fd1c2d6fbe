#ifndef KJIT_LIB_HOST_CORE_STREAMORDER_H
#define KJIT_LIB_HOST_CORE_STREAMORDER_H

#include "kjit/Host/Core/Stream.h"
#include "kjit/Runtime/Context.h"

#include "llvm/ADT/SmallVector.h"

#include <functional>
#include <unordered_map>

namespace kjit {

using runtime::Ticket;

/// A ticket is a stream's number above an era. The launches of one stream in
/// one era share theirs, because no wait can cover some without the others.
namespace tickets {
inline constexpr unsigned eraBits = 40;
/// For a launch that a graph replays, on streams that kjit is not told of.
inline constexpr Ticket ofAnyStream = Ticket(1) << 63;
/// Part of the number of a stream that takes no turns with the legacy stream.
inline constexpr Ticket ofIndependentStream = Ticket(1) << 62;

constexpr uint64_t eraOf(Ticket ticket) {
  return ticket % (Ticket(1) << eraBits);
}
/// Each graph counts as a stream of its own.
constexpr uint64_t streamOf(Ticket ticket) {
  return ticket & ofAnyStream ? ticket : ticket >> eraBits;
}
} // namespace tickets

/// The launches that have ended once some point is reached.
class Coverage {
public:
  static Coverage ofAllStreams(uint64_t era) {
    Coverage all;
    all.eraOfAll = era;
    return all;
  }

  bool covers(Ticket ticket) const;
  /// With all that came before on its stream.
  void add(Ticket ticket);
  void add(const Coverage &other);
  /// All that the legacy stream and the blocking ones queued up to `era`.
  void addBlockingStreams(uint64_t era);

private:
  bool erasCover(Ticket ticket) const;

  uint64_t eraOfAll = 0;
  uint64_t eraOfBlocking = 0;
  /// At most one for each stream, and only those that the eras do not cover.
  llvm::SmallVector<Ticket, 4> latest;
};

/// Follows which streams of a device come after which, as far as kjit's own
/// calls show it: a vector clock for each. One thread at a time may use it.
class StreamOrder {
public:
  /// `isBlocking` tells whether a stream and the legacy default stream wait for
  /// each other. To ask spoils a capture, so only `awaited` may be given a
  /// stream that is capturing.
  explicit StreamOrder(std::function<bool(StreamHandle)> isBlocking)
      : isBlocking(std::move(isBlocking)) {}

  /// Notes that work is queued, and gives its ticket.
  Ticket queue(StreamHandle stream) { return advance(stream).ticket; }
  /// What an event covers that is recorded now.
  Coverage record(StreamHandle stream);
  /// The stream's later work comes after all that `earlier` covers.
  void delay(StreamHandle stream, const Coverage &earlier);
  /// What a wait covers that starts now.
  Coverage awaited(StreamHandle stream);
  Coverage everything() { return Coverage::ofAllStreams(era++); }
  /// The handle now names a new stream, which is blocking.
  void create(StreamHandle stream) { start(stream, Kind::Blocking); }

private:
  enum class Kind : uint8_t { Legacy, Blocking, Independent };

  struct Clock {
    Kind kind;
    /// Of its latest work.
    Ticket ticket;
    Coverage covered;
  };

  Clock &start(StreamHandle key, Kind kind);
  Clock &clockOf(StreamHandle stream);
  Clock &advance(StreamHandle stream);

  std::function<bool(StreamHandle)> isBlocking;
  uint64_t era = 1;
  uint64_t streamsSeen = 0;
  Clock legacy{Kind::Legacy, 0};
  std::unordered_map<StreamHandle, Clock> streams;
  /// What they were made to wait for, and so the legacy stream's next work too.
  Coverage ofBlockingStreams;
  /// Which of the legacy and the blocking kind had work last.
  Kind lastKind = Kind::Legacy;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CORE_STREAMORDER_H
