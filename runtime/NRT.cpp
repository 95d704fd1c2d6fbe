#include "Platform.h"

namespace kjit::runtime {

ModuleLink NRT_module;

/// The distance from `address` up to a multiple of `alignment`.
static constexpr Size paddingFor(Size address, Size alignment) {
  return -address & (alignment - 1);
}

static void count(U64 Context::*counter) {
  Context *context = NRT_module.context;
  if (context && context->countAllocations)
    __atomic_fetch_add(&(context->*counter), 1, __ATOMIC_RELAXED);
}

void *NRT_Allocate(Size bytes) {
  // For 0 bytes, malloc may answer null, which would read as a failure.
  void *block = malloc(bytes ? bytes : 1);
  if (block)
    count(&Context::allocations);
  return block;
}

void NRT_Free(void *block) {
  if (!block)
    return;
  free(block);
  count(&Context::frees);
}

MemInfo *NRT_MemInfo_alloc_aligned(Size bytes, unsigned align) {
  constexpr Size header =
      sizeof(MemInfo) + paddingFor(sizeof(MemInfo), mallocAlignment);
  // No heap is this large, and below it neither our sum nor malloc's own
  // rounding can wrap.
  constexpr Size tooLarge = Size(1) << 56;
  if (bytes >= tooLarge)
    return nullptr;

  Size alignment = align > mallocAlignment ? align : mallocAlignment;
  Size padding = alignment - mallocAlignment;
  auto *block = static_cast<char *>(NRT_Allocate(header + padding + bytes));
  if (!block)
    return nullptr;
  auto *owner = reinterpret_cast<MemInfo *>(block);
  char *data = block + header;
  data += paddingFor(reinterpret_cast<Size>(data), alignment);
  *owner = {.refct = 1, .data = data, .size = bytes};
  return owner;
}

void *NRT_MemInfo_data_fast(MemInfo *owner) { return owner->data; }

void NRT_incref(MemInfo *owner) {
  if (owner)
    __atomic_fetch_add(&owner->refct, 1, __ATOMIC_RELAXED);
}

void NRT_decref(MemInfo *owner) {
  if (!owner)
    return;
  // Every holder's use of the data comes before the last holder's free.
  fenceDevice();
  if (__atomic_fetch_sub(&owner->refct, 1, __ATOMIC_RELAXED) != 1)
    return;
  fenceDevice();
  NRT_Free(owner);
}

[[gnu::noinline, gnu::cold]] void
NRT_report_error(U32 site, U32 blockX, U32 blockY, U32 blockZ, U32 threadX,
                 U32 threadY, U32 threadZ, U64 v0, U64 v1, U64 v2, U64 v3) {
  Context *context = NRT_module.context;
  if (!context)
    __builtin_trap();
  if (__atomic_exchange_n(&context->errorClaimed, 1, __ATOMIC_RELAXED))
    return;

  ErrorRecord &record = *context->error;
  record.moduleId = NRT_module.moduleId;
  record.site = site;
  record.block[0] = blockX;
  record.block[1] = blockY;
  record.block[2] = blockZ;
  record.thread[0] = threadX;
  record.thread[1] = threadY;
  record.thread[2] = threadZ;
  record.values[0] = v0;
  record.values[1] = v1;
  record.values[2] = v2;
  record.values[3] = v3;
  fenceSystem();
  __atomic_store_n(&record.ready, 1, __ATOMIC_RELAXED);
}

} // namespace kjit::runtime
