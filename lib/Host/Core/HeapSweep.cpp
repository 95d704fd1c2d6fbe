// Takes back what the threads of a stopped launch held.

#include "DeviceBase.h"

#include "kjit/Runtime/NRT.h"

#include "llvm/ADT/DenseMap.h"

using namespace kjit;
using namespace kjit::runtime;

static bool isTaken(const HeapLayout &heap, U64 unit) {
  return heap.bitmap[unit / unitsPerWord] >> unit % unitsPerWord & 1;
}

template <typename Visit>
static void forEachBlock(const HeapLayout &heap, Visit visit) {
  for (U64 unit = 0; unit < heap.numUnits;) {
    if (!isTaken(heap, unit)) {
      unit = heap.bitmap[unit / unitsPerWord] ? unit + 1
                                              : (unit | (unitsPerWord - 1)) + 1;
      continue;
    }
    auto &header =
        *reinterpret_cast<BlockHeader *>(heap.units + unit * heapUnitBytes);
    // A kernel that writes out of bounds can spoil a header.
    if (header.units == 0 || header.units > heap.numUnits - unit)
      return;
    visit(unit, header);
    unit += header.units;
  }
}

/// Null if the block is not the record of a live handle.
static const KeptRecord *recordIn(const HeapLayout &heap,
                                  const BlockHeader &header) {
  const auto *record = reinterpret_cast<const KeptRecord *>(&header + 1);
  // `tagOf` is its own inverse.
  auto handle = I64(tagOf(I64(record->tag)));
  return recordOf(heap, handle) == record ? record : nullptr;
}

void DeviceHeap::addView(DevicePointer owner) {
  std::scoped_lock lock(mutex);
  viewedOwners.insert(owner);
}

void DeviceHeap::removeView(DevicePointer owner) {
  std::scoped_lock lock(mutex);
  viewedOwners.erase(viewedOwners.find(owner));
}

void DeviceHeap::sweep() {
  std::scoped_lock lock(mutex);
  llvm::DenseMap<const void *, U64> references;
  for (DevicePointer owner : viewedOwners)
    ++references[reinterpret_cast<void *>(owner)];
  forEachBlock(current, [&](U64, const BlockHeader &header) {
    if (const KeptRecord *record = recordIn(current, header))
      ++references[record->owner];
  });

  auto &context = *reinterpret_cast<Context *>(device.context.data());
  HeapCounters &counters = context.counters;
  forEachBlock(current, [&](U64 first, BlockHeader &header) {
    if (recordIn(current, header))
      return;
    auto *owner = reinterpret_cast<MemInfo *>(&header + 1);
    if (U64 count = references.lookup(owner)) {
      owner->refct = count;
      return;
    }
    if (context.countsAllocations) {
      ++counters.frees;
      counters.ownersDestroyed += owner->refct != 0;
    }
    if (header.isCounted && header.epoch == context.epoch)
      counters.liveBytes -= header.units * heapUnitBytes;
    for (U64 unit = first; unit < first + header.units; ++unit)
      current.bitmap[unit / unitsPerWord] &= ~(U64(1) << unit % unitsPerWord);
  });
}
