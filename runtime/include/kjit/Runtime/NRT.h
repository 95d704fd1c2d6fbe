// The functions that generated code calls, under Numba's names.

#ifndef KJIT_RUNTIME_NRT_H
#define KJIT_RUNTIME_NRT_H

#include "kjit/Runtime/Context.h"

namespace kjit::runtime {

using Size = __SIZE_TYPE__;

/// The owner of an array's memory, laid out as Numba's is.
struct MemInfo {
  Size refct;
  /// Null in those that the runtime makes, because an array may outlive the
  /// module that a destructor would be in.
  void (*dtor)(void *data, Size size, void *info);
  void *dtorInfo;
  void *data;
  Size size;
};

static_assert(sizeof(MemInfo) == 40);

extern "C" {
/// The loader finds this by name, so it must not be internalised.
extern ModuleLink NRT_module;

/// Null on failure.
void *NRT_Allocate(Size bytes);
void NRT_Free(void *block);

/// An owner with one reference and its data, in one block; null on failure.
/// `align` is a power of two.
MemInfo *NRT_MemInfo_alloc_aligned(Size bytes, unsigned align);
void *NRT_MemInfo_data_fast(MemInfo *owner);

/// Both do nothing for null, which stands for an array without an owner.
void NRT_incref(MemInfo *owner);
void NRT_decref(MemInfo *owner);

/// Records a failure, unless one is recorded already. The caller then ends its
/// thread.
void NRT_report_error(U32 site, U32 blockX, U32 blockY, U32 blockZ, U32 threadX,
                      U32 threadY, U32 threadZ, U64 v0, U64 v1, U64 v2, U64 v3);
}

} // namespace kjit::runtime

#endif // KJIT_RUNTIME_NRT_H
