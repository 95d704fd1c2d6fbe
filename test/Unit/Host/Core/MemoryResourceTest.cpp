#include "Helpers/Fails.h"
#include "Helpers/Sandbox.h"
#include "Helpers/StandInDriver.h"

#include "kjit/Host/Selection.h"

#include <cstring>
#include <random>

using namespace kjit;

static constexpr size_t mebibyte = size_t(1) << 20;

namespace {
using Shared = std::shared_ptr<MemoryResource>;
using Wrap = Shared (*)(Device &, Shared);

struct Resources : testing::TestWithParam<std::tuple<DeviceKind, Wrap>> {
  Resources() {
    standIn() = {};
    auto [kind, wrap] = GetParam();
    device = kind == DeviceKind::Cuda ? openCudaDevice() : openCpuDevice();
    below =
        std::make_shared<StatisticsResource>(device->memory().directResource());
    device->memory().setResource(wrap(*device, below));
  }

  std::shared_ptr<Device> device;
  std::shared_ptr<StatisticsResource> below;
};

struct Pool : testing::Test {
  Pool() {
    standIn() = {};
    device = openCudaDevice();
  }
  void keepTheGpuBusy() {
    standIn().queue.emplace_back([] {});
  }

  std::shared_ptr<Device> device;
};
} // namespace

static const Wrap wrappers[] = {
    [](Device &, Shared upstream) { return upstream; },
    [](Device &device, Shared upstream) {
      return device.memory().createPool(std::move(upstream));
    },
    [](Device &device, Shared upstream) -> Shared {
      return std::make_shared<LimitingResource>(
          device.memory().createPool(std::move(upstream)), 512 * mebibyte);
    }};

INSTANTIATE_TEST_SUITE_P(All, Resources,
                         testing::Combine(testing::Values(DeviceKind::Cuda,
                                                          DeviceKind::Cpu),
                                          testing::ValuesIn(wrappers)));

TEST_P(Resources, BlocksAreAlignedAndDisjointAndAllComeBack) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  std::map<DevicePointer, Buffer> live;
  for (int step = 0; step < 2000; ++step) {
    if (live.size() > random() % 64) {
      live.erase(std::next(live.begin(), long(random() % live.size())));
      continue;
    }
    size_t bytes = random() % (size_t(1) << (random() % 23));
    Buffer buffer = step % 2 ? device->memory().allocate(bytes)
                             : device->memory().allocateOn(0, bytes);
    ASSERT_EQ(buffer.data() % 256, 0U);
    auto [at, isNew] = live.emplace(buffer.data(), buffer);
    ASSERT_TRUE(isNew);
    ASSERT_TRUE(std::next(at) == live.end() ||
                at->first + bytes <= std::next(at)->first);
    ASSERT_TRUE(at == live.begin() ||
                std::prev(at)->first + std::prev(at)->second.size() <=
                    at->first);
  }
  live.clear();
  device->memory().resource()->trim();
  EXPECT_GT(below->counts().peakBytes, mebibyte);
  EXPECT_EQ(below->counts().liveBytes, 0U);
  EXPECT_EQ(below->counts().allocations, below->counts().frees);
}

TEST_P(Resources, TooMuchIsAnError) {
  EXPECT_FAILS(device->memory().allocate(SIZE_MAX), "out-of-memory", "no room");
  EXPECT_FAILS(device->memory().allocate(size_t(1) << 62), "out-of-memory",
               "no room");
}

TEST_P(Resources, ABufferOutlivesItsResourceAndDevice) {
  Buffer buffer = device->memory().allocate(8);
  device.reset();
  std::memset(reinterpret_cast<void *>(buffer.data()), 0, 8);
  EXPECT_GT(below->counts().liveBytes, 0U);
  buffer = {};
  EXPECT_EQ(below->counts().liveBytes, 0U);
  below.reset();
  EXPECT_EQ(standIn().liveObjects, 0);
}

TEST_F(Pool, MemoryInUseGoesOnlyToItsOwnStream) {
  Stream first = device->streams().create();
  Stream second = device->streams().create();
  keepTheGpuBusy();
  DevicePointer used =
      device->memory().allocateOn(first.handle(), 4 * mebibyte).data();
  EXPECT_NE(device->memory().allocateOn(second.handle(), 4 * mebibyte).data(),
            used);
  EXPECT_EQ(device->memory().allocateOn(first.handle(), 4 * mebibyte).data(),
            used);
  EXPECT_EQ(standIn().queue.size(), 1U);

  device->synchronize();
  Buffer one = device->memory().allocateOn(0, 4 * mebibyte);
  Buffer other = device->memory().allocateOn(0, 4 * mebibyte);
  EXPECT_TRUE(one.data() == used || other.data() == used);
}

TEST_F(Pool, ABufferWithoutAStreamWaitsForAllWork) {
  keepTheGpuBusy();
  device->memory().allocate(8);
  EXPECT_THAT(standIn().queue, testing::IsEmpty());
}

TEST_F(Pool, WaitsAndGivesMemoryBackBeforeItFails) {
  device->memory().setResource(
      device->memory().createPool(std::make_shared<LimitingResource>(
          device->memory().directResource(), 8 * mebibyte)));
  keepTheGpuBusy();
  device->memory().allocateOn(0, 4 * mebibyte);
  EXPECT_NO_THROW(device->memory().allocateOn(0, 8 * mebibyte));
  EXPECT_FAILS(device->memory().allocate(9 * mebibyte), "out-of-memory",
               "9437184");
}

TEST_F(Pool, KeepsLittleThatIsIdle) {
  auto below =
      std::make_shared<StatisticsResource>(device->memory().directResource());
  device->memory().setResource(device->memory().createPool(below));
  for (size_t size : {200, 300, 400, 600})
    device->memory().allocate(size * mebibyte);
  EXPECT_LE(below->counts().liveBytes, 512 * mebibyte);
}

TEST_F(Pool, CanBeTurnedOff) {
  EXPECT_NE(device->memory().resource(), device->memory().directResource());
  ScopedVariable off("KJIT_POOL", "0");
  device = openCudaDevice();
  EXPECT_EQ(device->memory().resource(), device->memory().directResource());
}

TEST_F(Pool, RefusesWhatWouldGoWrongLater) {
  Stream stream = device->streams().create();
  standIn().capturingStream = reinterpret_cast<CUstream>(stream.handle());
  EXPECT_FAILS(device->memory().allocateOn(stream.handle(), 8),
               "allocation-in-capture", "beforehand");
  standInEndCapture();
  standInDestroyGraphs();
  device->memory().releaseRetired();

  struct Odd : MemoryResource {
    DevicePointer allocate(size_t, StreamHandle) override { return 8; }
    void deallocate(DevicePointer, size_t, StreamHandle) noexcept override {}
  };
  device->memory().setResource(std::make_shared<Odd>());
  EXPECT_FAILS(device->memory().allocate(8), "misaligned-resource",
               "256 bytes");
}
