// The functions for arrays that outlive their kernel. Only NRT.cpp includes
// this, since the runtime is one translation unit.

#ifndef KJIT_RUNTIME_HANDLES_H
#define KJIT_RUNTIME_HANDLES_H

#include "Blocks.h"

// NOLINTBEGIN(misc-definitions-in-headers)
namespace kjit::runtime {

static I64 *shapeOf(KeptRecord *record) {
  return reinterpret_cast<I64 *>(record + 1);
}

static MemInfo *ownerOf(const KeptRecord *record) {
  return static_cast<MemInfo *>(record->owner);
}

static KeptRecord *findRecord(I64 handle) {
  Context *context = NRT_module.context;
  KeptRecord *record = context ? recordOf(context->heap, handle) : nullptr;
  if (!record || loadRelaxed(record->tag) != tagOf(handle))
    return nullptr;
  fenceDevice();
  return record;
}

I64 NRT_keep(MemInfo *owner, void *data, U64 dtype, U32 rank,
             const I64 *shape) {
  if (!owner)
    return I64(KeptStatus::NoOwner);
  Context *context = NRT_module.context;
  auto *record = static_cast<KeptRecord *>(
      context ? NRT_Allocate(sizeof(KeptRecord) + rank * sizeof(I64))
              : nullptr);
  if (!record)
    return I64(KeptStatus::NoRoom);

  NRT_incref(owner);
  *record = {0, owner, data, dtype, rank};
  for (U32 axis = 0; axis < rank; ++axis)
    shapeOf(record)[axis] = shape[axis];
  I64 handle = handleOf(addRelaxed(context->lastHandleSerial, 1),
                        offsetIn(context->heap, record) / heapUnitBytes);
  fenceDevice();
  __atomic_store_n(&record->tag, tagOf(handle), __ATOMIC_RELAXED);
  return handle;
}

KeptStatus NRT_kept_view(I64 handle, U64 dtype, U32 rank, U64 *parts) {
  for (U32 part = 0; part < 2 + rank; ++part)
    parts[part] = 0;
  KeptRecord *record = findRecord(handle);
  if (!record)
    return KeptStatus::Stale;
  if (record->dtype != dtype || record->rank != rank)
    return KeptStatus::WrongType;

  NRT_incref(ownerOf(record));
  parts[0] = reinterpret_cast<U64>(record->owner);
  parts[1] = reinterpret_cast<U64>(record->data);
  for (U32 axis = 0; axis < rank; ++axis)
    parts[2 + axis] = shapeOf(record)[axis];
  return KeptStatus::Fine;
}

KeptStatus NRT_kept_release(I64 handle) {
  if (!handle)
    return KeptStatus::Fine;
  KeptRecord *record = findRecord(handle);
  // Of threads that release one handle at once, only one finds its tag.
  U64 tag = tagOf(handle);
  if (!record ||
      !__atomic_compare_exchange_n(&record->tag, &tag, 0, false,
                                   __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    return KeptStatus::Stale;
  NRT_decref(ownerOf(record));
  NRT_Free(record);
  return KeptStatus::Fine;
}

I64 NRT_kept_pin(I64 handle) {
  KeptRecord *record = findRecord(handle);
  if (!record)
    return I64(KeptStatus::Stale);
  NRT_incref(ownerOf(record));
  return reinterpret_cast<I64>(record->owner);
}

KeptStatus NRT_kept_unpin(I64 owner) {
  NRT_decref(reinterpret_cast<MemInfo *>(owner));
  return KeptStatus::Fine;
}

} // namespace kjit::runtime
// NOLINTEND(misc-definitions-in-headers)

#endif // KJIT_RUNTIME_HANDLES_H
