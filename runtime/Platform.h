// All that differs between the GPU and the host.
//
// LLVM drops the ordering of a read-modify-write for NVPTX, and cannot select
// an acquire load before sm_70. So every atomic in the runtime is relaxed, and
// the fences here order them.

#ifndef KJIT_RUNTIME_PLATFORM_H
#define KJIT_RUNTIME_PLATFORM_H

#include "kjit/Runtime/NRT.h"

// For code that no loader has given a heap: the driver's, or libc's.
extern "C" void *malloc(kjit::runtime::Size bytes);
extern "C" void free(void *block);

namespace kjit::runtime {

/// What both versions of `malloc` guarantee, and so `NRT_Allocate`.
inline constexpr Size blockAlignment = 16;

template <typename T>
[[gnu::always_inline]] inline T loadRelaxed(const T &place) {
  return __atomic_load_n(&place, __ATOMIC_RELAXED);
}

template <typename T>
[[gnu::always_inline]] inline T addRelaxed(T &place, I64 amount) {
  return __atomic_fetch_add(&place, amount, __ATOMIC_RELAXED);
}

/// The same for the lanes of a warp, and mostly different between warps.
[[gnu::always_inline]] inline U32 warpNumber() {
#ifdef __NVPTX__
  return __nvvm_read_ptx_sreg_smid() * 64 + __nvvm_read_ptx_sreg_warpid();
#else
  return reinterpret_cast<Size>(__builtin_frame_address(0)) >> 12;
#endif
}

/// Mostly different between threads, and from one call to the next.
[[gnu::always_inline]] inline U32 entropy() {
#ifdef __NVPTX__
  U32 thread = warpNumber() * 32 + __nvvm_read_ptx_sreg_laneid();
  return thread * 0x9E3779B1 + __nvvm_read_ptx_sreg_clock();
#else
  static U32 calls;
  return addRelaxed(calls, 1);
#endif
}

/// Orders this thread's accesses, as the device's other threads see them.
[[gnu::always_inline]] inline void fenceDevice() {
#ifdef __NVPTX__
  // From sm_70, `membar.gl` is sequentially consistent, which costs more.
  if (__nvvm_reflect("__CUDA_ARCH") >= 700)
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
  else
    __nvvm_membar_gl();
#else
  __atomic_thread_fence(__ATOMIC_ACQ_REL);
#endif
}

/// Sets a flag for the host, which then sees this thread's earlier writes.
[[gnu::always_inline]] inline void publish(U32 &flag) {
#ifdef __NVPTX__
  // With a fence anywhere in a kernel, ptxas lets each of its atomics wait for
  // a result, even one that goes unused.
  if (__nvvm_reflect("__CUDA_ARCH") >= 700) {
    asm volatile("st.release.sys.u32 [%0], 1;" ::"l"(&flag) : "memory");
    return;
  }
  __nvvm_membar_sys();
#else
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
  __atomic_store_n(&flag, 1, __ATOMIC_RELAXED);
}

} // namespace kjit::runtime

#endif // KJIT_RUNTIME_PLATFORM_H
