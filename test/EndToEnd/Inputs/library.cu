#include <cuda/atomic>
#include <cuda_fp16.h>
#include <nrt.cuh>

// Rounds to half precision by way of the heap, and counts the calls.
extern "C" __device__ int halve(float *result, float x, int *calls) {
  NRT_MemInfo *owner = NRT_MemInfo_alloc_aligned(sizeof(__half), 16);
  if (!owner)
    return 1;
  auto *cell = static_cast<__half *>(NRT_MemInfo_data_fast(owner));
  *cell = __float2half(x);
  *result = __half2float(*cell);
  NRT_decref(owner);
  cuda::atomic_ref<int, cuda::thread_scope_device>(*calls).fetch_add(1);
  return 0;
}
