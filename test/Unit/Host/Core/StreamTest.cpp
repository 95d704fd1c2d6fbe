#include "Helpers/Fails.h"
#include "Helpers/Sandbox.h"
#include "Helpers/StandInDriver.h"

#include "kjit/Compiler/Program.h"
#include "kjit/Host/Launch/Staging.h"
#include "kjit/Host/Selection.h"

using namespace kjit;
using testing::Contains;
using testing::Not;

namespace {
struct StreamsTest : testing::Test {
  StreamsTest() { standIn() = {}; }
  ~StreamsTest() override {
    if (standIn().capturingStream) {
      EXPECT_TRUE(standInEndCapture());
      standInDestroyGraphs();
      openCudaDevice()->memory().releaseRetired();
    }
    EXPECT_EQ(standIn().liveObjects, 0);
  }
};
} // namespace

TEST_F(StreamsTest, OrderingNeverWaits) {
  auto device = openCudaDevice();
  Stream stream = device->streams().create();
  standIn().calls.clear();
  device->streams().order(0, 1);
  device->streams().order(stream.handle(), stream.handle());
  EXPECT_THAT(standIn().calls, testing::IsEmpty());
  device->streams().order(0, stream.handle());
  EXPECT_THAT(standIn().calls, Contains("cuStreamWaitEvent"));
  EXPECT_THAT(standIn().calls,
              Not(Contains(testing::HasSubstr("Synchronize"))));
}

TEST_F(StreamsTest, ACaptureIsLeftUndisturbed) {
  auto device = openCudaDevice();
  Stream stream = device->streams().create();
  standIn().capturingStream = reinterpret_cast<CUstream>(stream.handle());
  standIn().onLaunch = [](const StandInDriver::Launch &launch) {
    EXPECT_EQ(launch.stream, standIn().capturingStream);
  };
  EXPECT_TRUE(device->streams().isCapturing(stream.handle()));
  standIn().calls.clear();
  device->streams().order(0, stream.handle());
  auto function = device->loader().load({.code = "entry", .usesRuntime = true},
                                        {"k", "entry"});
  function->launch({.stream = stream.handle()}, {});
  EXPECT_THAT(standIn().calls, Contains("cuLaunchKernel"));
  for (const char *call :
       {"cuEventRecord", "cuCtxSynchronize", "cuMemcpyHtoD_v2"})
    EXPECT_THAT(standIn().calls, Not(Contains(call)));
  EXPECT_EQ(standIn().captureMode, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

namespace {
struct Launches : StreamsTest {
  Kernel compile() {
    Program program(box.write(
        "k.py",
        "from numba import cuda\n@cuda.jit\ndef k(a, b):\n    a[0] = b[0]\n"));
    KernelRequest request{"k", signatureOf(arguments)};
    return {device, program.specialize({&request, 1}, {})};
  }

  static Argument viewOf(int64_t &value) {
    return ArrayView::contiguous(reinterpret_cast<uintptr_t>(&value),
                                 dtype::int64, {1});
  }

  Sandbox box;
  std::shared_ptr<Device> device = openCudaDevice();
  int64_t written = 1;
  int64_t read = 2;
  std::vector<Argument> arguments{viewOf(written), viewOf(read)};
  std::vector<size_t> onHost{0, 1};
};
} // namespace

TEST_F(Launches, CopyBackOnlyWhatMayBeWritten) {
  standIn().onLaunch = [](const StandInDriver::Launch &launch) {
    for (size_t dataSlot : {4, 11})
      **static_cast<int64_t **>(launch.parameters[dataSlot]) += 10;
  };
  Kernel kernel = compile();
  launchWithHostArrays(kernel, {}, arguments, onHost);
  EXPECT_EQ(written, 11);
  EXPECT_EQ(read, 2);
}

TEST_F(Launches, DropGapsThatTheKernelCannotNotice) {
  std::array<int64_t, 9> table{1, 2, 3, 4, 5, 6, 7, 8, 9};
  ArrayView column = std::get<ArrayView>(viewOf(table[0]));
  column.shape = {3};
  column.strides = {24};
  arguments[1] = column;
  standIn().onLaunch = [](const StandInDriver::Launch &launch) {
    **static_cast<int64_t **>(launch.parameters[4]) =
        (*static_cast<int64_t **>(launch.parameters[11]))[2];
  };
  Kernel kernel = compile();
  launchWithHostArrays(kernel, {}, arguments, onHost);
  EXPECT_EQ(written, 7);
}

TEST_F(Launches, UseMappedMemoryInPlaceIfTheyAlsoReachItDirectly) {
  Buffer mapped = device->memory().allocatePinned(16, {.mapped = true});
  arguments = {ArrayView::contiguous(mapped.data(), dtype::int64, {2}),
               ArrayView::contiguous(mapped.data() + 8, dtype::int64, {1})};
  onHost = {0};
  DevicePointer seen = 0;
  standIn().onLaunch = [&](const StandInDriver::Launch &launch) {
    seen = *static_cast<DevicePointer *>(launch.parameters[4]);
  };
  Kernel kernel = compile();
  launchWithHostArrays(kernel, {}, arguments, onHost);
  EXPECT_EQ(seen, mapped.data());

  std::get<ArrayView>(arguments[0]).shape = {1};
  launchWithHostArrays(kernel, {}, arguments, onHost);
  EXPECT_NE(seen, mapped.data());

  std::get<ArrayView>(arguments[0]).shape = {3};
  EXPECT_FAILS(launchWithHostArrays(kernel, {}, arguments, onHost),
               "partly-mapped-argument", "map all of it");
}

TEST_F(Launches, WithHostArraysCannotBeCaptured) {
  Stream stream = device->streams().create();
  standIn().capturingStream = reinterpret_cast<CUstream>(stream.handle());
  Kernel kernel = compile();
  EXPECT_FAILS(launchWithHostArrays(kernel, {.stream = stream.handle()},
                                    arguments, onHost),
               "host-array-in-capture", "copy the array");
}

TEST_F(Launches, TakeAVariantThatFitsALargeBlock) {
  standIn().maxThreadsOfKernel = 640;
  Kernel kernel = compile();
  auto usual = kernel.prepare({.block = {640}}, arguments).function;
  EXPECT_FALSE(kernel.launchIfLoaded({.block = {1000}}, arguments));
  auto large = kernel.prepare({.block = {1000}}, arguments).function;
  EXPECT_NE(large, usual);
  EXPECT_EQ(kernel.prepare({.block = {32, 32}}, arguments).function, large);
  EXPECT_EQ(kernel.prepare({.block = {1025}}, arguments).function, usual);
}

TEST_F(Launches, CountTheirVariantsAlsoUnderCapture) {
  Stream stream = device->streams().create();
  standIn().capturingStream = reinterpret_cast<CUstream>(stream.handle());
  Kernel kernel = compile();
  EXPECT_EQ(kernel.suggestedBlockSize(), 256);
  EXPECT_EQ(kernel.variantCount(), 0U);
  standIn().calls.clear();
  std::vector<Argument> overlapping{arguments[0], arguments[0]};
  for (const auto &each : {arguments, overlapping, arguments})
    kernel.launch({.stream = stream.handle()}, each);
  EXPECT_EQ(kernel.variantCount(), 2U);
  EXPECT_THAT(standIn().calls, Not(Contains("cuCtxSynchronize")));
}

TEST_F(StreamsTest, EveryKindOfMemoryIsReleased) {
  auto device = openCudaDevice();
  int before = standIn().liveObjects;
  std::array<std::byte, 8> host{};
  {
    std::array buffers{device->memory().allocatePinned(8, {}),
                       device->memory().allocateManaged(8, true),
                       device->memory().pin(host, {})};
    EXPECT_EQ(standIn().liveObjects, before + 3);
  }
  EXPECT_EQ(standIn().liveObjects, before);
}

TEST_F(StreamsTest, AChildOfAnotherLibraryDoesNotFallBack) {
  standIn().failingCall = 0;
  standIn().failure = CUDA_ERROR_NOT_INITIALIZED;
  EXPECT_FAILS(selectDevices(DeviceRequest::Auto), "forked-after-cuda",
               "'spawn'");
}

TEST_F(StreamsTest, AForkedChildIsToldToSpawn) {
  auto device = openCudaDevice();
  auto child = [&] {
    try {
      device->synchronize();
    } catch (const Error &error) {
      std::fputs(error.what(), stderr);
      std::_Exit(1);
    }
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(1), "forked-after-cuda");
}

TEST_F(StreamsTest, AnEventOfTheCpuNeedsATime) {
  auto device = openCpuDevice();
  auto event = device->streams().createEvent(/*timed=*/false);
  event->record(0);
  EXPECT_FAILS(event->secondsUntil(*event), "event-without-time", "timing");
}
