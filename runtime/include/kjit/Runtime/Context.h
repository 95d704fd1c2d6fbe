// The memory that the device runtime and the host share. Freestanding: both
// sides include this, and the device side has no standard library.

#ifndef KJIT_RUNTIME_CONTEXT_H
#define KJIT_RUNTIME_CONTEXT_H

namespace kjit::runtime {

using U32 = __UINT32_TYPE__;
using U64 = __UINT64_TYPE__;
using I64 = __INT64_TYPE__;

inline constexpr unsigned maxErrorValues = 4;
/// For an index, an axis and a shape.
inline constexpr unsigned maxLongErrorValues = 34;

/// Tells the host which launch has failed. It is never 0.
using Ticket = U64;
/// Of code that kjit did not compile for a launch of its own.
inline constexpr Ticket noTicket = ~Ticket(0);

/// The first failure under one ticket.
struct ErrorRecord {
  Ticket ticket;
  /// `ModuleLink::moduleId` of the code that failed.
  U32 moduleId;
  /// An index into that module's error sites.
  U32 site;
  U32 block[3];
  U32 thread[3];
  /// An integer extended to 64 bits, or the bits of a float64.
  U64 values[maxLongErrorValues];
};

inline constexpr unsigned errorSlotBits = 10;
inline constexpr unsigned errorSlots = 1U << errorSlotBits;

/// A failure takes the first slot from here on that is free.
constexpr U32 firstSlotOf(Ticket ticket) {
  return ticket * 0x9E3779B97F4A7C15 >> (64 - errorSlotBits);
}

/// The failures since the host last looked. It lives in memory that the host
/// reads without a copy.
struct ErrorBoard {
  /// Set after any of `ready`.
  U32 hasNews;
  /// Each is set once its record is written.
  U32 ready[errorSlots];
  ErrorRecord records[errorSlots];
};

/// What the host clears once it has read the board.
struct FailureState {
  U32 hasFailed;
  /// The units of a request for which a search of the whole heap found no
  /// room, or 0.
  U64 refusedUnits;
};

/// Blocks of the heap are runs of units, and are aligned to one.
inline constexpr U64 heapUnitBytes = 64;
inline constexpr U64 unitsPerWord = 64;

struct HeapLayout {
  char *units;
  /// A bit for each unit, set while it is taken.
  U64 *bitmap;
  /// A multiple of `unitsPerWord`.
  U64 numUnits;
};

struct HeapCounters {
  U64 allocations;
  U64 frees;
  U64 liveBytes;
  U64 peakBytes;
  U64 ownersMade;
  U64 ownersDestroyed;
};

/// The state of one device context, in device memory.
struct Context {
  FailureState failure;
  ErrorBoard *errors;
  HeapLayout heap;
  /// Whether `counters` are kept.
  U32 countsAllocations;
  /// Changes when the counters are reset.
  U32 epoch;
  /// If positive, the allocation that takes this from 1 to 0 fails.
  I64 allocationsUntilFailure;

  /// Away from the rest, which every allocation reads.
  alignas(128) HeapCounters counters;
  U64 lastHandleSerial;

  /// The thread that changes one from 0 to its ticket writes that slot's
  /// record.
  alignas(128) Ticket claims[errorSlots];
};

/// The one global of a module that uses the runtime, set by its loader. While
/// `context` is null, memory comes from `malloc` and an error traps.
struct ModuleLink {
  Context *context;
  U32 moduleId;
};

inline constexpr char moduleLinkSymbol[] = "NRT_module";

} // namespace kjit::runtime

#endif // KJIT_RUNTIME_CONTEXT_H
