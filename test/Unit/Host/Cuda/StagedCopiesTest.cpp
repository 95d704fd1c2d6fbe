#include "Cuda/StagedCopies.h"
#include "Helpers/Fails.h"
#include "Helpers/Sandbox.h"
#include "Helpers/StandInDriver.h"

#include "kjit/Host/Core/Cores.h"
#include "kjit/Host/Selection.h"

#include <cstring>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>

using namespace kjit;
using testing::IsEmpty;
using testing::SizeIs;

static constexpr size_t least = StagedCopies::leastBytes;
/// More than all the buffers hold, so that each serves twice.
static constexpr size_t large = StagedCopies::bytesBeforePinning / 2 + least;
static_assert(large > PinnedBuffers::count * PinnedBuffers::bytesEach);

static uint64_t addressOf(const void *memory) {
  return reinterpret_cast<uint64_t>(memory);
}

static bool areSame(uint64_t first, uint64_t second, size_t bytes) {
  return std::memcmp(reinterpret_cast<void *>(first),
                     reinterpret_cast<void *>(second), bytes) == 0;
}

/// `large` bytes of pageable memory, which repeat with an odd period.
static uint64_t noise() {
  static const std::string bytes = [] {
    std::string made(100003, 0);
    for (size_t i = 0; i < made.size(); ++i)
      made[i] = char((i + 1) * (i + 1) * 0x9E3779B97F4A7C15 >> 56);
    while (made.size() < large)
      made.append(made, 0, large - made.size());
    return made;
  }();
  return addressOf(bytes.data());
}

static bool isMapped(uint64_t page) {
  return msync(reinterpret_cast<void *>(page), 1, MS_ASYNC) == 0;
}

namespace {
struct Staged : testing::Test {
  void SetUp() override {
    standIn() = {.gpus = 2, .delaysTransfers = true};
    if (countCores() < StagedCopies::leastThreads)
      GTEST_SKIP() << "too few cores to stage a copy";
    device = openCudaDevice();
    buffer = device->memory().allocate(large);
    EXPECT_FALSE(stagesUpload(large));
    EXPECT_THAT(standIn().registered, IsEmpty());
  }
  void TearDown() override {
    buffer = {};
    device.reset();
    EXPECT_EQ(standIn().liveObjects, 0);
  }

  /// Whether the driver was given the copy in pieces.
  bool stages(uint64_t to, uint64_t from, size_t bytes,
              StreamHandle stream = 0) const {
    standIn().calls.clear();
    device->streams().enqueueCopy(to, from, bytes, stream);
    return wasStaged();
  }
  static bool wasStaged() {
    return std::ranges::count(standIn().calls, "cuMemcpyAsync") > 1;
  }
  /// Checks the result too.
  bool stagesUpload(size_t bytes = least, StreamHandle stream = 0) {
    uint64_t from = noise() + uploads++ * (bytes < large);
    bool isStaged = stages(buffer.data(), from, bytes, stream);
    EXPECT_TRUE(areSame(buffer.data(), from, bytes));
    return isStaged;
  }
  /// Copies enough that the next large copy is worth pinning for.
  void warmUp() { EXPECT_TRUE(stagesUpload(large)); }

  ScopedVariable allEnabled{"KJIT_DISABLE", ""};
  std::shared_ptr<Device> device;
  Buffer buffer;
  size_t uploads = 0;
};
} // namespace

TEST_F(Staged, EveryByteArrivesAndNoOther) {
  struct Case {
    size_t bytes, hostOffset, deviceOffset;
  };
  constexpr size_t margin = 128;
  for (auto [bytes, hostOffset, deviceOffset] :
       {Case{large - 1001, 3, 77}, {least, 0, 0}, {least + 1, 63, 1}}) {
    std::string expected(bytes + margin, '-');
    std::string back = expected;
    auto *onDevice = reinterpret_cast<char *>(buffer.data());
    std::memset(onDevice, '-', bytes + margin);
    auto *source = reinterpret_cast<const char *>(noise() + hostOffset);
    auto expectAt = [&](size_t offset, const char *found) {
      expected.assign(offset, '-')
          .append(source, bytes)
          .append(margin - offset, '-');
      EXPECT_TRUE(areSame(addressOf(found), addressOf(expected.data()),
                          expected.size()));
    };
    uint64_t middle = buffer.data() + deviceOffset;
    EXPECT_TRUE(stages(middle, addressOf(source), bytes));
    expectAt(deviceOffset, onDevice);
    EXPECT_TRUE(stages(addressOf(&back[hostOffset]), middle, bytes));
    expectAt(hostOffset, back.data());
  }
}

TEST_F(Staged, TheCopiesThatWaitAreStagedToo) {
  warmUp();
  std::span source(reinterpret_cast<const std::byte *>(noise() + 5), least);
  standIn().calls.clear();
  device->memory().copyToDevice(buffer.data(), source);
  EXPECT_TRUE(wasStaged());
  std::string back(least, 0);
  standIn().calls.clear();
  device->memory().copyToHost(std::as_writable_bytes(std::span(back)),
                              buffer.data());
  EXPECT_TRUE(wasStaged());
  EXPECT_TRUE(areSame(addressOf(back.data()), noise() + 5, least));
}

TEST_F(Staged, NothingIsReadBeforeTheStreamsEarlierWorkEnds) {
  warmUp();
  std::string host(least, 'a');
  standIn().queue.emplace_back([&] { host.front() = 'b'; });
  EXPECT_TRUE(stages(buffer.data(), addressOf(host.data()), least));
  auto *onDevice = reinterpret_cast<char *>(buffer.data());
  EXPECT_EQ(*onDevice, 'b');
  standIn().queue.emplace_back([&] { *onDevice = 'c'; });
  EXPECT_TRUE(stages(addressOf(host.data()), buffer.data(), least));
  EXPECT_EQ(host.front(), 'c');
}

TEST_F(Staged, ABoundedAmountIsPinnedOnceAndGoesWithTheDevice) {
  warmUp();
  EXPECT_TRUE(stagesUpload());
  EXPECT_THAT(standIn().calls,
              testing::Not(testing::Contains("cuMemHostRegister_v2")));
  ASSERT_THAT(standIn().registered, SizeIs(1));
  auto [pages, bytes] = *standIn().registered.begin();
  EXPECT_LE(bytes, size_t(32) << 20);
  buffer = {};
  device.reset();
  EXPECT_THAT(standIn().registered, IsEmpty());
  EXPECT_FALSE(isMapped(pages));
}

TEST_F(Staged, OnlyBetweenPageableMemoryAndThisGpu) {
  warmUp();
  Memory &memory = device->memory();
  std::string host(least, 0);
  Buffer managed = memory.allocateManaged(least, true);
  std::unique_ptr<DeviceSet> gpus = selectDevices(DeviceRequest::Cuda).devices;
  Buffer elsewhere = gpus->open(1)->memory().allocate(least);
  for (const Buffer &other : {managed, elsewhere}) {
    EXPECT_FALSE(stages(other.data(), noise(), least));
    EXPECT_FALSE(stages(addressOf(host.data()), other.data(), least));
  }
  EXPECT_FALSE(stages(addressOf(host.data()), noise(), least));

  standIn().delaysTransfers = false;
  for (const Buffer &other :
       {managed, memory.allocate(least), memory.allocatePinned(least, {}),
        memory.pin(std::as_writable_bytes(std::span(host)), {})}) {
    EXPECT_FALSE(stages(buffer.data(), other.data(), least));
    EXPECT_FALSE(stages(other.data(), buffer.data(), least));
  }
}

TEST_F(Staged, NotWhenSmallOrDisabledOrOnOneCore) {
  warmUp();
  EXPECT_FALSE(stagesUpload(least - 1));
  if (ScopedVariable off("KJIT_DISABLE", "staged-copies"); true)
    EXPECT_FALSE(stagesUpload());

  cpu_set_t before;
  cpu_set_t one{};
  sched_getaffinity(0, sizeof before, &before);
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  EXPECT_FALSE(stagesUpload());
  sched_setaffinity(0, sizeof before, &before);
  EXPECT_TRUE(stagesUpload());
}

TEST_F(Staged, ThreadsAreNoMoreThanCores) {
  auto countThreads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"),
                         {});
  };
  ptrdiff_t before = countThreads();
  ptrdiff_t most = 0;
  standIn().onCopy = [&](size_t) { most = std::max(most, countThreads()); };
  warmUp();
  EXPECT_GT(most, 1);
  EXPECT_LT(most - before, std::min(countCores(), StagedCopies::mostThreads));
}

TEST_F(Staged, NotBesideACaptureOrAPendingCallback) {
  warmUp();
  Stream captured = device->streams().create();
  standInBeginCapture(reinterpret_cast<CUstream>(captured.handle()));
  EXPECT_FALSE(stagesUpload(least, captured.handle()));
  EXPECT_FALSE(stagesUpload());
  EXPECT_TRUE(standInEndCapture());
  standInDestroyGraphs();
  device->memory().releaseRetired();

  device->streams().addCallback(0, [](int) {});
  EXPECT_FALSE(stagesUpload());
  device->synchronize();
  EXPECT_TRUE(stagesUpload());
}

TEST_F(Staged, ACaptureThatKjitHasNoPartInSurvives) {
  Stream theirs = device->streams().create();
  standInBeginCapture(reinterpret_cast<CUstream>(theirs.handle()));
  warmUp();
  EXPECT_TRUE(standInEndCapture());
}

TEST_F(Staged, ACopyDuringAnotherTakesTheDriversWay) {
  Buffer other = device->memory().allocate(least);
  std::vector<size_t> sizes;
  standIn().onCopy = [&](size_t bytes) {
    sizes.push_back(bytes);
    if (sizes.size() == 3)
      device->streams().enqueueCopy(other.data(), noise() + 9, least, 0);
  };
  warmUp();
  EXPECT_EQ(sizes.at(3), least);
  EXPECT_TRUE(areSame(other.data(), noise() + 9, least));
}

TEST_F(Staged, AFailureToPinIsMetOnce) {
  standIn().canRegister = false;
  EXPECT_FALSE(stagesUpload(large));
  EXPECT_THAT(standIn().calls, testing::Contains("cuMemHostRegister_v2"));
  EXPECT_FALSE(stagesUpload());
  EXPECT_THAT(standIn().calls,
              testing::Not(testing::Contains("cuMemHostRegister_v2")));
}

TEST_F(Staged, WithoutThreadsTheDriverCopies) {
  warmUp();
  pthread_attr_t before;
  pthread_attr_t impossible;
  pthread_getattr_default_np(&before);
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, size_t(1) << 60);
  ASSERT_EQ(pthread_setattr_default_np(&impossible), 0);
  EXPECT_FALSE(stagesUpload());
  pthread_setattr_default_np(&before);
  pthread_attr_destroy(&impossible);
  pthread_attr_destroy(&before);
  EXPECT_TRUE(stagesUpload());
}

TEST_F(Staged, AnOverrunIsRefusedBeforeAnythingIsWritten) {
  warmUp();
  DevicePointer end =
      buffer.data() + standIn().allocations.at(buffer.data()).bytes;
  DevicePointer to = end - least + 1;
  EXPECT_FAILS(stages(to, noise(), least), "gpu-fault", "refused");
  EXPECT_FALSE(areSame(to, noise(), 64));
}

TEST_F(Staged, AFailureHalfwayLeavesNoTransferBehind) {
  warmUp();
  int pieces = 0;
  standIn().onCopy = [&](size_t) {
    if (++pieces == 3)
      standIn().failingCall = standIn().calls.size();
  };
  std::string back(least, 0);
  EXPECT_THROW(stages(addressOf(back.data()), buffer.data(), least), Error);
  standIn().failingCall = -1;
  EXPECT_TRUE(standIn().transfers.empty());
  EXPECT_TRUE(stagesUpload());
}

TEST_F(Staged, AResetHalfwayIsAnErrorAndThePagesStillGo) {
  warmUp();
  uint64_t pages = standIn().registered.begin()->first;
  standIn().onCopy = [](size_t) { cuDevicePrimaryCtxReset(0); };
  EXPECT_FAILS(stagesUpload(), "context-lost", "reset or destroyed");
  buffer = {};
  device.reset();
  EXPECT_FALSE(isMapped(pages));
  // The stand-in does not count what a reset frees.
  standIn().liveObjects = 0;
}

TEST_F(Staged, AChildGetsNoneOfThePinnedPages) {
  warmUp();
  uint64_t pages = standIn().registered.begin()->first;
  pid_t child = fork();
  if (!child)
    _exit(isMapped(pages));
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(stagesUpload());
}
