// kjit's device runtime, for CUDA C++ that is linked into a kernel. The names
// and the layout of MemInfo are Numba's. Memory comes from the heap that the
// kernel's own arrays use, and any thread may free what another allocated.

#ifndef KJIT_NRT_CUH
#define KJIT_NRT_CUH

#ifdef __CUDACC__
#define NRT_FUNCTION extern "C" __device__
#else
#define NRT_FUNCTION extern "C"
#endif

using NRT_size = decltype(sizeof(0));
using NRT_dtor_function = void (*)(void *data, NRT_size bytes, void *info);

/// Counts the references to some memory.
struct MemInfo {
  /// Change it only through `NRT_incref` and `NRT_decref`.
  NRT_size refct;
  /// Runs when the last reference goes. Its module must still be loaded then,
  /// which is why kjit's own arrays have none.
  NRT_dtor_function dtor;
  void *dtor_info;
  void *data;
  NRT_size size;
};
using NRT_MemInfo = MemInfo;

/// Memory aligned to 16 bytes, or null if the heap has no room.
NRT_FUNCTION void *NRT_Allocate(NRT_size bytes);
NRT_FUNCTION void *NRT_Allocate_External(NRT_size bytes);
/// Does nothing for null.
NRT_FUNCTION void NRT_Free(void *block);

// These give an owner with one reference, or null if the heap has no room.

/// The owner and its data are one block. `align` is a power of two.
NRT_FUNCTION NRT_MemInfo *NRT_MemInfo_alloc_aligned(NRT_size bytes,
                                                    unsigned align);
/// For data that exists already. `dtor` may be null.
NRT_FUNCTION NRT_MemInfo *NRT_MemInfo_new(void *data, NRT_size bytes,
                                          NRT_dtor_function dtor,
                                          void *dtorInfo);
/// The data is a block of its own, which is freed after `dtor` has run.
NRT_FUNCTION NRT_MemInfo *NRT_MemInfo_new_varsize(NRT_size bytes);
NRT_FUNCTION NRT_MemInfo *NRT_MemInfo_new_varsize_dtor(NRT_size bytes,
                                                       NRT_dtor_function dtor);

/// Gives one reference to an owner at the start of a block of `NRT_Allocate`.
NRT_FUNCTION void NRT_MemInfo_init(NRT_MemInfo *owner, void *data,
                                   NRT_size bytes, NRT_dtor_function dtor,
                                   void *dtorInfo);
NRT_FUNCTION void *NRT_MemInfo_data_fast(NRT_MemInfo *owner);

/// Both are atomic, and do nothing for null. The last `NRT_decref` runs the
/// destructor and frees the owner.
NRT_FUNCTION void NRT_incref(NRT_MemInfo *owner);
NRT_FUNCTION void NRT_decref(NRT_MemInfo *owner);

/// Runs the destructor and frees the owner, whatever its count.
NRT_FUNCTION void NRT_MemInfo_call_dtor(NRT_MemInfo *owner);
/// Both free the owner without running its destructor. Only the first counts
/// that in the statistics of owners.
NRT_FUNCTION void NRT_MemInfo_destroy(NRT_MemInfo *owner);
NRT_FUNCTION void NRT_dealloc(NRT_MemInfo *owner);

#undef NRT_FUNCTION

#endif // KJIT_NRT_CUH
