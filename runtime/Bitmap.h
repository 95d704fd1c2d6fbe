// Finds, takes and gives back runs of units in the heap's bitmap.
//
// There are no size classes and no lists: a freed block is free for any size at
// once, and merges with its neighbours by itself. Nothing is locked. A thread
// that loses a race looks elsewhere, so none ever waits for another.

#ifndef KJIT_RUNTIME_BITMAP_H
#define KJIT_RUNTIME_BITMAP_H

#include "Platform.h"

namespace kjit::runtime {

inline constexpr U64 noUnit = ~U64(0);

/// The bits of the units from `begin` to before `end`, which share a word.
static inline U64 maskOf(U64 begin, U64 end) {
  return ~U64(0) >> (unitsPerWord - (end - begin)) << begin % unitsPerWord;
}

/// Where the part of a run that shares a word with its last unit begins.
static inline U64 lastPartOf(U64 begin, U64 end) {
  U64 wordBegin = (end - 1) / unitsPerWord * unitsPerWord;
  return wordBegin > begin ? wordBegin : begin;
}

static inline void clearUnits(const HeapLayout &heap, U64 begin, U64 end) {
  while (end > begin) {
    U64 part = lastPartOf(begin, end);
    __atomic_fetch_and(&heap.bitmap[part / unitsPerWord], ~maskOf(part, end),
                       __ATOMIC_RELAXED);
    end = part;
  }
}

/// Takes all the units or none. It goes from the end, so that a rival of the
/// same size finds no room in the half-taken run.
static inline bool claimUnits(const HeapLayout &heap, U64 begin, U64 count) {
  for (U64 end = begin + count; end > begin;) {
    U64 part = lastPartOf(begin, end);
    U64 mask = maskOf(part, end);
    U64 *word = &heap.bitmap[part / unitsPerWord];
    if (U64 others = __atomic_fetch_or(word, mask, __ATOMIC_RELAXED) & mask) {
      __atomic_fetch_and(word, ~(mask ^ others), __ATOMIC_RELAXED);
      clearUnits(heap, end, begin + count);
      return false;
    }
    end = part;
  }
  return true;
}

/// The first run of `count` units from `begin` on that looks free. It gives up
/// soon after `limit`.
static inline U64 findUnits(const HeapLayout &heap, U64 begin, U64 limit,
                            U64 count) {
  U64 ignored = ~(~U64(0) << begin % unitsPerWord);
  for (U64 base = begin / unitsPerWord * unitsPerWord;
       begin < limit && begin + count <= heap.numUnits;
       base += unitsPerWord, ignored = 0) {
    U64 taken = loadRelaxed(heap.bitmap[base / unitsPerWord]) & ~ignored;
    while (taken) {
      if (base + __builtin_ctzll(taken) - begin >= count)
        return begin;
      // The carry runs through the lowest taken units, to the first free one.
      taken += taken & -taken;
      begin = base + (taken ? __builtin_ctzll(taken) : unitsPerWord);
      taken &= taken - 1;
    }
    if (base + unitsPerWord - begin >= count)
      return begin;
  }
  return noUnit;
}

class Random {
public:
  explicit Random(U32 seed) : state(seed) {}

  /// `bound` is under 2^40.
  U64 below(U64 bound) {
    U32 bits = state += 0x9E3779B9;
    bits = (bits ^ bits >> 16) * 0x7FEB352D;
    bits = (bits ^ bits >> 15) * 0x846CA68B;
    return (bits >> 8) * bound >> 24;
  }

private:
  U32 state;
};

/// Tries random places, so that threads rarely meet, in a window that starts
/// small and grows with each miss. Blocks thus gather at the low end, and leave
/// the rest whole for large ones. The places are multiples of the size, so
/// blocks of one size leave no gaps.
static inline U64 probeForUnits(const HeapLayout &heap, U64 count) {
  constexpr U64 firstWindowShare = 128;
  constexpr unsigned triesInWholeHeap = 16;
  Random random(entropy());
  U64 numPlaces = heap.numUnits / count;
  U64 reach = count > unitsPerWord ? count : unitsPerWord;
  U64 low = 0;
  U64 high = numPlaces / firstWindowShare + 1;
  for (unsigned triesLeft = triesInWholeHeap; triesLeft;) {
    U64 place = (low + random.below(high - low)) * count;
    U64 found = findUnits(heap, place, place + reach, count);
    if (found != noUnit && claimUnits(heap, found, count))
      return found;
    high += high / 4 + 1;
    low = high / 2;
    if (high > numPlaces) {
      high = numPlaces;
      low = 0;
      --triesLeft;
    }
  }
  return noUnit;
}

/// Once an error is on its way to the host, a request that has been refused
/// is not worth another search of the whole heap. A grid of millions of
/// threads would take minutes to fail.
static inline bool isHopeless(const FailureState &failure, U64 count) {
  U64 refused = loadRelaxed(failure.refusedUnits);
  return refused && count >= refused && loadRelaxed(failure.hasFailed);
}

/// Looks everywhere, and again if others took what it found. The lanes of a
/// warp start together, so that they share their loads.
static inline U64 searchForUnits(Context &context, U64 count) {
  constexpr U64 stretch = 256 * unitsPerWord;
  constexpr unsigned maxRounds = 4;
  const HeapLayout &heap = context.heap;
  // A multiple of the size, as the places of `probeForUnits` are.
  U64 step = count > stretch ? count : U32(stretch) / U32(count) * count;
  U64 numSteps = (heap.numUnits + step - 1) / step;
  U64 at = Random(warpNumber()).below(numSteps);
  bool lostRace = true;
  for (unsigned round = 0; round < maxRounds && lostRace; ++round) {
    lostRace = false;
    for (U64 left = numSteps; left;
         --left, at = at + 1 < numSteps ? at + 1 : 0) {
      if (isHopeless(context.failure, count))
        return noUnit;
      U64 limit = (at + 1) * step;
      for (U64 found = at * step;
           (found = findUnits(heap, found, limit, count)) != noUnit; ++found) {
        if (claimUnits(heap, found, count))
          return found;
        lostRace = true;
      }
    }
  }
  __atomic_store_n(&context.failure.refusedUnits, count, __ATOMIC_RELAXED);
  return noUnit;
}

/// The first of `count` units that are now the caller's, or `noUnit`.
static inline U64 takeUnits(Context &context, U64 count) {
  HeapLayout heap = context.heap;
  if (count > heap.numUnits)
    return noUnit;
  U64 first = probeForUnits(heap, count);
  return first != noUnit ? first : searchForUnits(context, count);
}

} // namespace kjit::runtime

#endif // KJIT_RUNTIME_BITMAP_H
