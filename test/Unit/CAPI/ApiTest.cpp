#include "Helpers/Sandbox.h"
#include "Helpers/StandInDriver.h"

#include "kjit/kjit.hpp"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <span>
#include <thread>

using namespace kjit::v1;
using testing::ElementsAre;
using testing::HasSubstr;

static const std::string imports =
    "import numpy as np\nfrom numba import cuda\n";
static const std::string fill = imports + R"py(
VALUE = 1
@cuda.jit("void(int32[:, :], int32)")
def fill(out, scale):
    assert scale > 0, "no scale"
    out[:] = VALUE * scale
)py";

/// The name of the first diagnostic.
static std::string nameOf(kjit_error *error) {
  return error ? Error(error).diagnostics().front().name : "";
}

template <typename Work>
static std::string nameOf(Work work)
  requires std::invocable<Work>
{
  try {
    work();
  } catch (const Error &error) {
    return error.diagnostics().front().name;
  }
  return "";
}

static int32_t filled(const Device &device, const Kernel &kernel) {
  int32_t value = 0;
  device.load(kernel).launch({1, 1}, Array(&value, {1, 1}), 1);
  device.wait();
  return value;
}

TEST(Api, DiagnosticsHaveTheirPlaces) {
  try {
    Kernel::fromText("a.py",
                     imports + "@cuda.jit('void()')\ndef k():\n  nope\n");
    FAIL();
  } catch (const Error &error) {
    kjit_diagnostic first = error.diagnostics().front();
    EXPECT_EQ(first.severity, KJIT_ERROR);
    EXPECT_STREQ(first.name, "unknown-name");
    EXPECT_STREQ(first.file, "a.py");
    EXPECT_THAT((std::array{first.line, first.column}), ElementsAre(5, 3));
    EXPECT_THAT(error.what(), HasSubstr("a.py:5:3: error:"));
    EXPECT_EQ(error.exception(), nullptr);
  }
}

TEST(Api, GivesPtxAndItsParameters) {
  Kernel kernel = Kernel::fromText(
      "a.py", fill, "fill", "void(complex64[::1, :], float32)",
      Options().set("arch", "sm_80").set("driver-version", "12.2"));
  EXPECT_THAT(kernel.ptx(), testing::AllOf(HasSubstr(".version 8.2"),
                                           HasSubstr(".target sm_80"),
                                           HasSubstr("fill_param_9")));
  EXPECT_EQ(kernel.entry(), "fill");
  auto describe = [](const kjit_parameter &p) {
    return std::tuple(std::string(p.name), std::string(p.spelling), p.type,
                      p.rank, p.layout, p.may_be_written, p.first_slot,
                      p.slots);
  };
  EXPECT_EQ(describe(kernel.parameters().at(0)),
            std::tuple("out", "complex64[::1, :]", KJIT_COMPLEX64, 2,
                       KJIT_FORTRAN_ORDER, 1, 0U, 9U));
  EXPECT_EQ(describe(kernel.parameters().at(1)),
            std::tuple("scale", "float32", KJIT_FLOAT32, KJIT_SCALAR,
                       KJIT_C_ORDER, 0, 9U, 1U));
}

TEST(Api, PassesRecordsPointersAndTuples) {
  Device device = Device::open("cpu");
  Function function = device.load(Kernel::fromText("a.py", imports + R"py(
from numba import from_dtype, int16, types
Item = from_dtype(np.dtype([("id", "i4"), ("x", "f8")], align=True))
@cuda.jit((Item[::1], types.Tuple((Item, types.CPointer(int16)))))
def k(items, pair):
    items[1].x = pair[0].id + pair[1][1]
)py"));
  struct {
    int32_t id;
    double x;
  } items[2] = {{5, 0}, {6, 0}};
  int16_t numbers[] = {10, 20};
  int64_t count = 2;
  function.launch(
      {1, 1}, kjit_argument{KJIT_OTHER, 1, items, &count, nullptr},
      kjit_argument{KJIT_OTHER, KJIT_SCALAR, items, nullptr, nullptr},
      kjit_argument{KJIT_OTHER, KJIT_SCALAR, numbers, nullptr, nullptr});
  device.wait();
  EXPECT_EQ(items[1].x, 25);
}

TEST(Api, LaunchesAndReadsErrors) {
  Device device = Device::open("cpu");
  Function function = device.load(Kernel::fromText(
      "a.py", fill, "", "", Options().define("VALUE", "2 + 1")));
  int32_t values[4] = {};
  Array<int32_t> everyOther(values, {1, 2}, {0, 8});
  function.launch({1, 1}, everyOther, int64_t(2));
  EXPECT_THAT(values, ElementsAre(6, 0, 6, 0));

  EXPECT_EQ(nameOf([&] { function.launch({1, 1}, everyOther, 1.5); }),
            "launch-argument-type");
  EXPECT_EQ(nameOf([&] { function.launch({1, 1}, everyOther); }),
            "launch-argument-count");
  function.launch({1, 1}, everyOther, 0);
  Error raised(kjit_wait(device.get(), nullptr));
  EXPECT_STREQ(raised.exception()->type, "AssertionError");
  EXPECT_STREQ(raised.exception()->message, "no scale");
  EXPECT_EQ(raised.diagnostics().front().line, 7U);
  EXPECT_NO_THROW(device.wait());
}

TEST(Api, AnErrorWaitsForItsOwnStream) {
  Device device = Device::open("cpu");
  Function function = device.load(Kernel::fromText("a.py", fill));
  int64_t streams[3] = {};
  int32_t value = 0;
  for (int64_t *stream : {&streams[0], &streams[1]})
    function.launch({1, 1, 0, stream}, Array(&value, {1, 1}), 0);
  EXPECT_NO_THROW(device.wait(&streams[2]));
  for (int64_t *stream : {&streams[1], &streams[0]})
    EXPECT_EQ(nameOf([&] { device.wait(stream); }), "kernel-raised");
  EXPECT_NO_THROW(device.wait());
}

TEST(Api, LaunchErrorsGiveTheLimitAndTheValue) {
  Function function = Device::open("cpu").load(Kernel::fromText("a.py", fill));
  int32_t value = 0;
  auto refusal = [&](const Config &config, const auto &first) -> std::string {
    try {
      function.launch(config, first, 1);
    } catch (const Error &error) {
      return error.what();
    }
    return "";
  };
  Array array(&value, {1, 1});
  EXPECT_THAT(refusal({1, {64, 32}}, array),
              HasSubstr("has 2048 threads, but the limit is 1024"));
  EXPECT_THAT(refusal({1, 1, 1 << 20}, array),
              HasSubstr("1048576 dynamic bytes of shared memory, but the "
                        "limit is 232448"));
  EXPECT_THAT(
      refusal({1, 1}, Array(reinterpret_cast<float *>(&value), {1, 1})),
      HasSubstr("is float32[:, ::1], but the kernel takes int32[:, :]"));
  EXPECT_THAT(refusal({1, 1}, 5), HasSubstr("is int32, but the kernel takes"));
  // Nothing of a refused launch stays for the next.
  EXPECT_EQ(refusal({1, 1}, array), "");
  EXPECT_EQ(value, 1);
  EXPECT_GE(function.variants(), 1U);
}

TEST(Api, ARepeatedLaunchSeesWhateverChanged) {
  Function function =
      Device::open("cpu").load(Kernel::fromText("a.py", imports + R"py(
@cuda.jit("void(int64[:], int64[:], int8, int32, complex64)")
def mix(out, values, offset, count, z):
    total = offset + 100 * values.size + 1000 * cuda.gridsize(1) + int(z.imag)
    for i in range(count):
        out[0] = total
        total += values[i]
    out[0] = total
)py"));
  int64_t out = 0;
  int64_t values[] = {1, 20, 3, 40};
  auto mixed = [&](const Config &config, const Array<int64_t> &given,
                   auto offset, int32_t count, float imag = 0) {
    function.launch(config, Array(&out, {1}), given, offset, count,
                    std::complex<float>(0, imag));
    return out;
  };
  Array two(values, {2});
  // The second round meets the first's launches again, or their replacements.
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(mixed({1, 1}, two, int8_t(-1), 2), 1220);
    EXPECT_EQ(mixed({1, 1}, two, int8_t(5), 2), 1226);
    EXPECT_EQ(mixed({1, 1}, two, int8_t(5), 1), 1206);
    EXPECT_EQ(mixed({1, 1}, two, int8_t(5), 1, 2), 1208);
    EXPECT_EQ(mixed({1, 1}, two, 6, 2), 1227);
    EXPECT_EQ(mixed({1, 1}, two, 7, 2), 1228);
    EXPECT_EQ(nameOf([&] { mixed({1, 1}, two, 263, 2); }),
              "launch-argument-type");
    EXPECT_EQ(mixed({1, 2}, two, 7, 2), 2228);
    EXPECT_EQ(mixed({1, 1}, Array(values, {3}), 7, 2), 1328);
    EXPECT_EQ(mixed({1, 1}, Array(values + 2, {2}), 7, 2), 1250);
    EXPECT_EQ(mixed({1, 1}, Array(values, {2}, {16}), 7, 2), 1211);
    EXPECT_EQ(mixed({1, 1}, Array(values, {2}, {0}), 7, 2), 1209);
    EXPECT_EQ(mixed({1, 1}, Array(&out, {1}), 7, 1), 2214);
  }
}

TEST(Api, ARepeatedLaunchIsCheckedForItsOwnNumbers) {
  Device device = Device::open("cpu");
  Function function = device.load(Kernel::fromText("a.py", imports + R"py(
@cuda.jit("void(int64[::1], int64, int64)")
def mark(out, at, lead):
    out[at] = 1
    i = cuda.threadIdx.x
    if lead >= 0 and i + lead < 4:
        out[i] = 2
)py"));
  std::array<int64_t, 8> values{};
  auto failure = [&](int64_t at, int64_t lead) {
    return nameOf([&] {
      function.launch({1, 8}, Array(values.data(), {4}), at, lead);
      device.wait();
    });
  };
  EXPECT_EQ(failure(3, 4), "");
  EXPECT_EQ(failure(4, 4), "kernel-raised");
  // The sum wraps, and so is less than 4.
  EXPECT_EQ(failure(3, INT64_MAX), "kernel-raised");
  EXPECT_THAT(std::span(values).last(4), testing::Each(0));
}

TEST(Api, ARepeatedLaunchTakesItsOwnStream) {
  standIn() = {};
  Function function = Device::open("cuda").load(Kernel::fromText("a.py", fill));
  std::vector<void *> streams;
  standIn().onLaunch = [&](const StandInDriver::Launch &launch) {
    streams.push_back(launch.stream);
  };
  int32_t value = 0;
  for (void *stream : std::array<void *, 2>{&value, nullptr})
    function.launch({1, 1, 0, stream}, Array(&value, {1, 1}), 1);
  standIn().onLaunch = nullptr;
  EXPECT_THAT(streams, ElementsAre(&value, nullptr));
}

TEST(Api, PassesRecordsAndPointersByAddress) {
  struct Point {
    float x;
    int32_t count;
  } points[2] = {{1.5, 2}, {0, 0}};
  double total = 0;
  Device device = Device::open("cpu");
  Function function = device.load(Kernel::fromText("a.py", imports + R"(
from numba import from_dtype, types
Point = from_dtype(np.dtype([("x", "f4"), ("count", "i4")]))
@cuda.jit(types.void(Point, Point[::1], types.CPointer(types.float64)))
def k(one, all, total):
    all[1] = one
    total[0] = one.x * one.count
)"));
  int64_t length = 2;
  function.launch({1, 1}, kjit_argument{KJIT_OTHER, KJIT_SCALAR, points},
                  kjit_argument{KJIT_OTHER, 1, points, &length},
                  kjit_argument{KJIT_OTHER, KJIT_SCALAR, &total});
  EXPECT_EQ(points[1].count, 2);
  EXPECT_EQ(total, 3);
}

TEST(Api, WrongCallsAreErrors) {
  Device device = Device::open("cpu");
  Function function = device.load(Kernel::fromText("a.py", fill));
  EXPECT_EQ(nameOf(kjit_options_create(nullptr)), "null-argument");
  EXPECT_EQ(nameOf(kjit_launch(function.get(), nullptr, nullptr, 0)),
            "null-argument");
  kjit_buffer *buffer = nullptr;
  EXPECT_EQ(nameOf(kjit_allocate(nullptr, 1, &buffer)), "null-argument");
  EXPECT_EQ(nameOf([&] { function.launch({1, 1}, kjit_argument{{}, 99}, 1); }),
            "bad-c-argument");
  EXPECT_EQ(nameOf([&] { function.launch({1, 1}, kjit_argument{{}, 2}, 1); }),
            "null-argument");
  EXPECT_EQ(nameOf([] { Options().set("opt", "4"); }), "bad-c-argument");
  EXPECT_EQ(nameOf([] { Options().set("speed", "1"); }), "bad-c-argument");
  EXPECT_EQ(nameOf([&] { device.resource().counts(); }), "bad-c-argument");
  EXPECT_EQ(nameOf([] { Kernel::fromText("a.py", ""); }), "no-kernel");
  EXPECT_EQ(nameOf([] { Device::open("tpu"); }), "unknown-device");
}

TEST(Api, AnExceptionOfACallbackStaysOnThisSide) {
  kjit_allocator throwing{[](void *, size_t, void *) -> void * { throw 1; },
                          [](void *, void *, size_t, void *) {}};
  kjit_resource *resource = nullptr;
  check(kjit_resource_create(&throwing, nullptr, &resource));
  Device device = Device::open("cpu");
  check(kjit_device_set_resource(device.get(), resource));
  kjit_resource_free(resource);
  EXPECT_EQ(nameOf([&] { device.allocate(1); }), "internal");
}

TEST(Api, OnlyAFileImportsItsNeighbours) {
  std::string folder = testing::TempDir();
  std::string text = "from kjit_neighbour import VALUE\n" + fill;
  text.replace(text.find("VALUE = 1"), 9, "");
  std::ofstream(folder + "kjit_neighbour.py") << "VALUE = 5\n";
  std::ofstream(folder + "kjit_main.py") << text;
  EXPECT_EQ(
      filled(Device::open("cpu"), Kernel::fromFile(folder + "kjit_main.py")),
      5);
  EXPECT_THROW(Kernel::fromText(folder + "kjit_main.py", text), Error);
}

TEST(Api, EightThreadsCompileOnOneCache) {
  std::string folder = testing::TempDir() + "kjit-api-cache";
  std::filesystem::remove_all(folder);
  ScopedVariable on("KJIT_CACHE", "1");
  ScopedVariable place("KJIT_CACHE_DIR", folder.c_str());
  Device device = Device::open("cpu");
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int thread = 0; thread < 8; ++thread)
    threads.emplace_back([&, thread] {
      for (int round = 0; round < 6; ++round) {
        int value = (thread + round) % 4;
        Options options = Options().define("VALUE", std::to_string(value));
        EXPECT_EQ(
            filled(device, Kernel::fromText("a.py", fill, "", "", options)),
            value);
      }
    });
  threads.clear();
  EXPECT_GT(std::filesystem::remove_all(folder), 4U);
}

TEST(Api, TheHeapComesFromTheUsersResource) {
  struct Counting {
    void *allocate(size_t bytes, void *) {
      *live += bytes;
      return std::aligned_alloc(256, (bytes + 255) / 256 * 256);
    }
    void deallocate(void *data, size_t bytes, void *) {
      *live -= bytes;
      std::free(data);
    }
    std::shared_ptr<size_t> live;
  };
  auto live = std::make_shared<size_t>();
  {
    Device device = Device::open("cpu");
    device.setHeapBytes(1 << 20);
    Function function = device.load(Kernel::fromText("a.py", imports + R"py(
@cuda.jit("void(int64)")
def k(n):
    cuda.atomic.add(np.ones(n), 0, 1)
)py"));
    device.setResource(Resource::from(Counting{live}));
    function.launch({1, 1}, 1000);
    device.wait();
    EXPECT_GE(*live, 1U << 20);
  }
  EXPECT_EQ(*live, 0U);
  EXPECT_EQ(live.use_count(), 1);
}

TEST(Api, EachFailingCallOfTheDriverIsAnErrorAndLeaksNothing) {
  Kernel kernel = Kernel::fromText("a.py", fill);
  int storage = 0;
  size_t callsBeforeCleanUp = 0;
  auto work = [&] {
    cuInit(0);
    Device device = Device::ofContext(&storage);
    Buffer buffer = device.allocate(4);
    Buffer shared = device.openMemory(device.exportMemory(buffer.data()), 4);
    Function function = device.load(kernel);
    function.launch({1, 1}, Array(shared.data<int32_t>(), {1, 1}), 1);
    device.wait();
    callsBeforeCleanUp = standIn().calls.size();
  };
  for (size_t call = 1;; ++call) {
    standIn() = {.gpus = 3, .failingCall = call};
    std::string failure = nameOf(work);
    if (failure.empty() && call >= callsBeforeCleanUp)
      break;
    // A context that the driver will not pop stays, whatever we do. Without
    // a context's id, kjit asks in another way.
    if (standIn().calls[call].starts_with("cuCtxPop") ||
        standIn().calls[call] == "cuCtxGetId")
      continue;
    SCOPED_TRACE(std::to_string(call) + " " + standIn().calls[call]);
    EXPECT_NE(failure, "");
    EXPECT_EQ(standIn().liveObjects, 0);
    EXPECT_THAT(standIn().contextStack, testing::IsEmpty());
  }
  EXPECT_GT(callsBeforeCleanUp, 50U);
}
