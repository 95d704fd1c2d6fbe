#include "Helpers/Fails.h"
#include "Helpers/Sandbox.h"
#include "Helpers/StandInDriver.h"

#include "kjit/Compiler/Program.h"
#include "kjit/Cuda/Linkable.h"
#include "kjit/Cuda/Linkers.h"
#include "kjit/Host/Selection.h"

#include <map>

using namespace kjit;
using testing::HasSubstr;

namespace {
struct DeepRecursion : testing::Test {
  void SetUp() override {
    if (!cuda::usableNvJitLink())
      GTEST_SKIP() << "needs nvJitLink";
    standIn() = {};
    // The stand-in has one value for all limits.
    standIn().heapBytes = 1024;
    standIn().onLaunch = [this](const StandInDriver::Launch &launch) {
      allowed = *static_cast<uint32_t *>(launch.parameters[2]);
    };
    Program program(box.write("k.py", R"py(
from numba import cuda, int64
@cuda.jit(device=True)
def down(n):
    scratch = cuda.local.array(40, int64)
    scratch[n % 40] = n
    return 0 if n == 0 else down(n - 1) + scratch[n * n % 40]
@cuda.jit(launch_bounds=(512, 3))
def k(n):
    print(down(n))
)py"));
    KernelRequest request{"k", parseSignature("void(int64)")};
    Specialization code = program.specialize({&request, 1}, {});
    kernel = code.kernels().front();
    Target target = PtxTarget{{90}, {8, 0}};
    forOthers = code.compile(target).code;
    binary = code.compile(target, {.ownLaunch = true});
    ptx = binary.code;
    binary.code = cuda::linkWithNvJitLink(
        {std::make_shared<LinkInput>(LinkInput{LinkKind::Ptx, "k.ptx", ptx})},
        {{90}, binary.recursion.maxRegisters});
    for (const auto &[name, bytes] : cuda::frameSizes(binary.code))
      allFrames += frames[name] = bytes;
  }

  void launch(Device &device, StreamHandle stream = 0) const {
    uint64_t depth = 5;
    device.loader()
        .load(binary, kernel)
        ->launch({.stream = stream}, {&depth, 1});
  }

  Sandbox box;
  ScopedVariable noChosenSize{"KJIT_STACK_BYTES", ""};
  KernelInfo kernel;
  Binary binary;
  std::string ptx;
  std::string forOthers;
  std::map<std::string, size_t> frames;
  size_t allFrames = 0;
  uint32_t allowed = 0;
};
} // namespace

TEST_F(DeepRecursion, OnlyOurOwnPtxTakesMoreParameters) {
  EXPECT_THAT(ptx, testing::AllOf(HasSubstr("stacksave"),
                                  HasSubstr(".u64 k_param_1"),
                                  HasSubstr(".u32 k_param_2")));
  EXPECT_THAT(forOthers, testing::Not(HasSubstr("k_param_1")));
  EXPECT_EQ(binary.recursion.maxRegisters, 40U);
}

TEST_F(DeepRecursion, GetsAStackWithRoomBeyondTheCheck) {
  size_t frame = frames.at(binary.recursion.functions.at(0));
  EXPECT_GE(frame, 320U);
  launch(*openCudaDevice());
  EXPECT_GE(allowed, 2 * frame);
  EXPECT_GE(standIn().heapBytes, allowed + allFrames);
}

TEST_F(DeepRecursion, UsesAChosenStack) {
  ScopedVariable size("KJIT_STACK_BYTES", "50000");
  launch(*openCudaDevice());
  EXPECT_EQ(standIn().heapBytes, 50000U);
  EXPECT_GE(allowed, 48000U);
}

TEST_F(DeepRecursion, IsRefusedWithoutRoomForOneCall) {
  standIn().heapBytes = 16;
  auto device = openCudaDevice();
  Stream stream = device->streams().create();
  standInBeginCapture(reinterpret_cast<CUstream>(stream.handle()));
  EXPECT_FAILS(launch(*device, stream.handle()), "stack-size", "beforehand");
  EXPECT_TRUE(standInEndCapture());
  standInDestroyGraphs();
  device->memory().releaseRetired();
  standIn().heapIsFixed = true;
  EXPECT_FAILS(launch(*device), "stack-size", "no room");
}
