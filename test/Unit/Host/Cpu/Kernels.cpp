// What the compiler would generate, for the CPU device to load as an object.

#include "kjit/Runtime/Cpu.h"
#include "kjit/Runtime/NRT.h"

using namespace kjit::runtime;

extern "C" {

U32 kjitCpuAttention;

/// For each block, `out[block] = tgamma(block + 1)`, by way of libm.
void factorials(const CpuThread *thread, const U64 *parameters) {
  U32 first = thread->blockIdx[0];
  for (U32 block = first; block < first + thread->blockCount; ++block)
    reinterpret_cast<double *>(parameters[0])[block] =
        __builtin_tgamma(block + 1.0);
}

/// Allocates two arrays in each block and releases one or, if asked, both.
void allocates(const CpuThread *thread, const U64 *parameters) {
  for (U32 block = 0; block < thread->blockCount; ++block) {
    MemInfo *first = NRT_MemInfo_alloc_aligned(24, 32);
    MemInfo *second = NRT_MemInfo_alloc_aligned(0, 32);
    NRT_decref(first);
    if (parameters[0])
      NRT_decref(second);
  }
}

/// One call for each thread. Threads from `parameters[1]` on fail at site 1,
/// and the others count themselves at a barrier.
void raises(const CpuThread *thread, const U64 *parameters) {
  const U32 *block = thread->blockIdx;
  const U32 *index = thread->threadIdx;
  if (index[0] >= parameters[1]) {
    NRT_report_error(NRT_claim_error(thread->ticket), 1, block[0], block[1],
                     block[2], index[0], index[1], index[2], U64(-7),
                     __builtin_bit_cast(U64, 2.5), 0, 0);
    return;
  }
  *reinterpret_cast<U32 *>(parameters[0]) =
      kjitCpuBarrier(thread, BarrierKind::Count, 1);
}
}
