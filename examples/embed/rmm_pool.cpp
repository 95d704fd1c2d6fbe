// A buffer and the heap, both from a pool of the RAPIDS Memory Manager.

#include <iostream>
#include <kjit/rmm.hpp>
#include <rmm/mr/cuda_memory_resource.hpp>
#include <rmm/mr/pool_memory_resource.hpp>
#include <rmm/mr/statistics_resource_adaptor.hpp>

static const char *const source = R"py(
import numpy as np
from numba import cuda

@cuda.jit("void(int64[::1], int64)")
def count(out, n):
    ones = np.ones(n, np.int64)
    cuda.atomic.add(ones, 0, 1)
    out[0] = ones.sum()
)py";

int main() {
  if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess)
    return 77;
  rmm::mr::statistics_resource_adaptor pool(rmm::mr::pool_memory_resource(
      rmm::mr::cuda_memory_resource(), size_t(64) << 20));

  constexpr int64_t heapBytes = 16 << 20;
  int64_t total = 0;
  {
    kjit::Device device = kjit::Device::open("cuda");
    device.setResource(kjit::fromRmm(pool));
    device.setHeapBytes(heapBytes);
    kjit::Buffer out = device.allocate(sizeof total);
    device.load(kjit::Kernel::fromText("count.py", source))
        .launch({1, 1}, kjit::Array(out.data<int64_t>(), {1}), 100000);
    device.copy(&total, out.data(), sizeof total);
    device.wait();
  }
  auto bytes = pool.get_bytes_counter();
  std::cout << "RMM lent " << bytes.peak << " bytes, and has " << bytes.value
            << " out\n";
  bool isRight = total == 100001 && bytes.peak > heapBytes && bytes.value == 0;
  return isRight ? EXIT_SUCCESS : EXIT_FAILURE;
}
