// Blocks of the heap, and their statistics.

#ifndef KJIT_RUNTIME_BLOCKS_H
#define KJIT_RUNTIME_BLOCKS_H

#include "Bitmap.h"

namespace kjit::runtime {

static_assert(sizeof(BlockHeader) == blockAlignment);

/// No heap is this large, and below it no sum or rounding can wrap.
inline constexpr Size tooManyBytes = Size(1) << 56;

static inline void count(Context *context, U64 HeapCounters::*counter) {
  if (context && context->countsAllocations)
    addRelaxed(context->counters.*counter, 1);
}

static inline U64 offsetIn(const HeapLayout &heap, const void *address) {
  return reinterpret_cast<U64>(address) - reinterpret_cast<U64>(heap.units);
}

static inline bool holds(const HeapLayout &heap, const void *address) {
  return offsetIn(heap, address) < heap.numUnits * heapUnitBytes;
}

static inline void *allocateBlock(Context &context, Size bytes) {
  if (context.allocationsUntilFailure > 0 &&
      addRelaxed(context.allocationsUntilFailure, -1) == 1)
    return nullptr;
  U64 units = (sizeof(BlockHeader) + bytes + heapUnitBytes - 1) / heapUnitBytes;
  U64 first = takeUnits(context, units);
  if (first == noUnit)
    return nullptr;
  // Pairs with the fence of whoever freed these units.
  fenceDevice();

  auto *header = reinterpret_cast<BlockHeader *>(context.heap.units +
                                                 first * heapUnitBytes);
  U32 isCounted = context.countsAllocations;
  *header = {units, context.epoch, isCounted};
  if (isCounted) {
    HeapCounters &counters = context.counters;
    addRelaxed(counters.allocations, 1);
    I64 taken = I64(units * heapUnitBytes);
    __atomic_fetch_max(&counters.peakBytes,
                       addRelaxed(counters.liveBytes, taken) + taken,
                       __ATOMIC_RELAXED);
  }
  return header + 1;
}

static inline void freeBlock(Context &context, void *block) {
  BlockHeader *place = static_cast<BlockHeader *>(block) - 1;
  BlockHeader header = *place;
  count(&context, &HeapCounters::frees);
  if (header.isCounted && header.epoch == context.epoch)
    addRelaxed(context.counters.liveBytes, -I64(header.units * heapUnitBytes));

  HeapLayout heap = context.heap;
  U64 first = offsetIn(heap, place) / heapUnitBytes;
  // Every use of the block comes before the next thread's.
  fenceDevice();
  clearUnits(heap, first, first + header.units);
}

} // namespace kjit::runtime

#endif // KJIT_RUNTIME_BLOCKS_H
