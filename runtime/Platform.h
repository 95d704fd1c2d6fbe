// All that differs between the GPU and the host.
//
// LLVM drops the ordering of a read-modify-write for NVPTX, and cannot select
// an acquire load before sm_70. So every atomic in the runtime is relaxed, and
// the fences here order them.

#ifndef KJIT_RUNTIME_PLATFORM_H
#define KJIT_RUNTIME_PLATFORM_H

#include "kjit/Runtime/NRT.h"

// The driver's on a GPU, and libc's on the host.
extern "C" void *malloc(kjit::runtime::Size bytes);
extern "C" void free(void *block);

namespace kjit::runtime {

/// What both versions of `malloc` guarantee.
inline constexpr Size mallocAlignment = 16;

/// Orders this thread's accesses, as the device's other threads see them.
[[gnu::always_inline]] inline void fenceDevice() {
#ifdef __NVPTX__
  __nvvm_membar_gl();
#else
  __atomic_thread_fence(__ATOMIC_ACQ_REL);
#endif
}

/// Orders this thread's accesses, as the host sees them too.
[[gnu::always_inline]] inline void fenceSystem() {
#ifdef __NVPTX__
  __nvvm_membar_sys();
#else
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

} // namespace kjit::runtime

#endif // KJIT_RUNTIME_PLATFORM_H
