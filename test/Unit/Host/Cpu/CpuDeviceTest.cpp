#include "Helpers/Fails.h"

#include "kjit/Host/Core/Array.h"
#include "kjit/Host/Core/KernelError.h"
#include "kjit/Host/Heap.h"
#include "kjit/Host/Selection.h"

#include <cstring>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace kjit {
/// Kernels.cpp, compiled.
std::string_view testKernelsObject();
} // namespace kjit

using namespace kjit;
using testing::ElementsAre;
using Slots = std::vector<uint64_t>;

template <typename T>
static std::vector<T> itemsOf(const DeviceArray &array) {
  HostArray host = array.toHost();
  std::vector<T> items(host.bytes().size() / sizeof(T));
  std::memcpy(items.data(), host.bytes().data(), host.bytes().size());
  return items;
}

namespace {
struct CpuDevice : testing::Test {
  std::shared_ptr<Function> load(const std::string &entry) const {
    ErrorSite site{"ValueError",
                   {"got ", " and ", "!"},
                   {dtype::int32, dtype::float64},
                   {"k.py", 12, 3, "  raise E"}};
    return device->loader().load(
        {.code = std::string(testKernelsObject()),
         .errorSites = {{"AssertionError", {""}}, site},
         .usesRuntime = true,
         .usesHeap = entry == "allocates",
         .threadsCooperate = entry == "raises"},
        {entry, entry});
  }

  std::shared_ptr<Device> device = openCpuDevice();
  DeviceArray counter{device, HostArray(dtype::uint32, {})};
};
} // namespace

TEST_F(CpuDevice, RunsAnObjectThatCallsLibm) {
  DeviceArray out(device, HostArray(dtype::float64, {5}));
  load("factorials")->launch({{5}}, Slots{out.view().data});
  EXPECT_THAT(itemsOf<double>(out), ElementsAre(1, 1, 2, 6, 24));
  device->memory().fillWithZeros(out.view().data + 8, 16);
  EXPECT_THAT(itemsOf<double>(out), ElementsAre(1, 0, 0, 6, 24));
}

TEST_F(CpuDevice, CountsAllocationsWhenAsked) {
  auto function = load("allocates");
  function->launch({{1000}}, Slots{1});
  EXPECT_EQ(device->heap().statistics().allocations, 0U);
  device->heap().enableStatistics(true);
  function->launch({{1000}}, Slots{1});
  function->launch({{1}}, Slots{0});
  EXPECT_EQ(device->heap().statistics().allocations, 2002U);
  EXPECT_EQ(device->heap().statistics().frees, 2001U);
}

TEST_F(CpuDevice, ReportsARaiseOnceAndGoesOn) {
  for (int round = 0; round < 2; ++round) {
    // The function is released before the wait.
    load("raises")->launch({{}, {8}}, Slots{counter.view().data, 3});
    load("raises")->launch({{}, {8}}, Slots{counter.view().data, 5});
    try {
      counter.toHost();
      ADD_FAILURE() << "nothing was thrown";
    } catch (const KernelError &error) {
      EXPECT_STREQ(
          error.what(),
          "k.py:12:3: error: ValueError: got -7 and 2.5! (block (0, 0, "
          "0), thread (3, 0, 0)) [kernel-raised]\n  raise E\n  ^\n");
      EXPECT_EQ(error.details().exception, "ValueError");
      EXPECT_EQ(error.details().thread, (Dim3{3, 0, 0}));
    }
    EXPECT_THAT(itemsOf<uint32_t>(counter), ElementsAre(5));
  }
}

TEST_F(CpuDevice, ThreadsMayShareIt) {
  std::vector<std::vector<double>> results(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (auto &result : results)
      threads.emplace_back([&] {
        DeviceArray out(device, HostArray(dtype::float64, {4}));
        for (int i = 0; i < 20; ++i)
          load("factorials")->launch({{4}}, Slots{out.view().data});
        result = itemsOf<double>(out);
      });
  }
  EXPECT_THAT(results, testing::Each(ElementsAre(1, 1, 2, 6)));
}

TEST_F(CpuDevice, WorksInAChildForkedDuringLaunches) {
  auto factorials = [&] {
    DeviceArray out(device, HostArray(dtype::float64, {4}));
    load("factorials")->launch({{4}}, Slots{out.view().data});
    return int(itemsOf<double>(out).back());
  };
  std::jthread launcher([&](const std::stop_token &stop) {
    while (!stop.stop_requested())
      factorials();
  });
  for (int round = 0; round < 10; ++round) {
    EXPECT_EQ(factorials(), 6);
    pid_t child = fork();
    if (child == 0)
      _exit(factorials());
    int status = 0;
    waitpid(child, &status, 0);
    EXPECT_EQ(WEXITSTATUS(status), 6);
  }
}

TEST_F(CpuDevice, RefusesWhatItCannotDo) {
  EXPECT_FAILS(load("absent"), "load-failed", "absent");
  EXPECT_FAILS(device->loader().load({"not an object"}, {}), "load-failed",
               "the CPU");
  EXPECT_FAILS(device->loader().loadForeign(".version 8.0", "k"), "needs-gpu",
               "'k'");
  EXPECT_FAILS(device->memory().allocate(size_t(1) << 62), "out-of-memory",
               "4611686018427387904");
  EXPECT_FAILS(load("factorials")->launch({{}, {2048}}, {}), "launch-size",
               "2048");
}
