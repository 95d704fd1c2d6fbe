// Uses kjit as an embedding program does: through the public header alone.

#include "LaunchCost.h"
#include "DriverFunction.h"
#include "kjit/kjit.hpp"

#include <algorithm>
#include <bit>
#include <chrono>

using namespace kjit;
using namespace kjit::bench;

constexpr unsigned grid = 128, block = 32;
constexpr int64_t size = int64_t(grid) * block;
constexpr float factor = 2;
// A batch fits the driver's queue, so that the host never waits for the GPU.
constexpr int launches = 200, batches = 201;

constexpr const char *source = R"py(
from numba import cuda

@cuda.jit("void(float32, float32[::1], float32[::1], float32[::1])")
def saxpy(a, x, y, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a * x[i] + y[i]
)py";

static double secondsOfOne(const Device &device, const auto &launch) {
  device.wait();
  auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < launches; ++i)
    launch();
  std::chrono::duration<double> all = std::chrono::steady_clock::now() - start;
  return all.count() / launches;
}

static double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

/// The kernel ABI: one slot for the number, and seven for each array.
static std::vector<uint64_t> pack(const std::array<Buffer, 3> &buffers) {
  std::vector<uint64_t> slots{std::bit_cast<uint32_t>(factor)};
  for (const Buffer &buffer : buffers)
    slots.insert(slots.end(), {0, 0, size, sizeof(float),
                               reinterpret_cast<uint64_t>(buffer.data()), size,
                               sizeof(float)});
  return slots;
}

LaunchCost bench::measureLaunchCost() {
  Device device = Device::open("cuda");
  callDriver("cuCtxSetCurrent", device.context());
  Kernel kernel = Kernel::fromText("saxpy.py", source);

  const std::vector<float> ones(size, 1);
  constexpr size_t bytes = size * sizeof(float);
  std::array<Buffer, 3> buffers;
  for (Buffer &buffer : buffers) {
    buffer = device.allocate(bytes);
    device.copy(buffer.data(), ones.data(), bytes);
  }
  auto *x = buffers[0].data<float>(), *y = buffers[1].data<float>(),
       *out = buffers[2].data<float>();

  Function function = device.load(kernel);
  auto throughKjit = [&] {
    function.launch({grid, block}, factor, Array(x, {size}), Array(y, {size}),
                    Array(out, {size}));
  };

  void *module = nullptr, *entry = nullptr;
  callDriver("cuModuleLoadData", &module, kernel.ptx().c_str());
  callDriver("cuModuleGetFunction", &entry, module, kernel.entry().c_str());
  std::vector<uint64_t> slots = pack(buffers);
  std::vector<void *> parameters(slots.size());
  std::ranges::transform(slots, parameters.begin(),
                         [](uint64_t &slot) { return &slot; });
  DriverFunction<void *, unsigned, unsigned, unsigned, unsigned, unsigned,
                 unsigned, unsigned, void *, void **, void **>
      launchKernel("cuLaunchKernel");
  auto throughDriver = [&] {
    launchKernel(entry, grid, 1, 1, block, 1, 1, 0, nullptr, parameters.data(),
                 nullptr);
  };

  auto warmUpAndCheck = [&](const auto &launch) {
    device.copy(out, ones.data(), bytes);
    secondsOfOne(device, launch);
    std::vector<float> result(size);
    device.copy(result.data(), out, bytes);
    device.wait();
    if (std::ranges::count(result, factor + 1) != size)
      throw std::runtime_error("the output of saxpy is wrong");
  };
  warmUpAndCheck(throughKjit);
  warmUpAndCheck(throughDriver);

  std::vector<double> ours, theirs;
  for (int batch = 0; batch < batches; ++batch) {
    ours.push_back(secondsOfOne(device, throughKjit));
    theirs.push_back(secondsOfOne(device, throughDriver));
  }
  device.wait();
  return {median(ours), median(theirs)};
}
