#include "Helpers/Fails.h"
#include "Helpers/Sandbox.h"
#include "Helpers/StandInDriver.h"

#include "kjit/Cuda/Driver.h"
#include "kjit/Cuda/Machine.h"

using namespace kjit;
using namespace kjit::cuda;

namespace {
struct Machine : testing::Test {
  Machine() { standIn() = {}; }

  std::string ptxasOf(const std::string &release) const {
    return box.script("ptxas-" + release,
                      "echo 'Cuda compilation tools, release " + release +
                          ", V" + release + ".1'");
  }

  Sandbox box;
  ScopedVariable discovered{"KJIT_PTXAS", ptxasOf("12.9")};
};
} // namespace

TEST_F(Machine, AsksTheVersionWithoutInitialising) {
  standIn().version = 12060;
  EXPECT_EQ(driverVersion(), (CudaVersion{12, 6}));
  EXPECT_THAT(standIn().calls, testing::ElementsAre("cuDriverGetVersion"));
}

TEST_F(Machine, ANamedArchitectureNeedsNoInit) {
  EXPECT_EQ(chooseTargetForFile({.arch = Arch{80}}).target,
            (PtxTarget{{80}, {8, 4}}));
  EXPECT_THAT(standIn().calls, testing::Each("cuDriverGetVersion"));
}

TEST_F(Machine, AsksForTheGpu) {
  standIn().capability = 61;
  standIn().version = 12000;
  EXPECT_EQ(chooseTargetForFile({}).target, (PtxTarget{{61}, {8, 0}}));
  standIn().hasGpu = false;
  EXPECT_EQ(chooseTargetForFile({}).target, (PtxTarget{{75}, {8, 0}}));
}

TEST_F(Machine, OptionsStandInForTheMachine) {
  EXPECT_EQ(chooseTargetForFile({.driver = {{13, 0}}}).target.version,
            (PtxVersion{8, 8}));
  EXPECT_EQ(chooseTargetForFile({.ptxas = ptxasOf("12.1")}).target.version,
            (PtxVersion{8, 1}));
}

TEST_F(Machine, SaysHowToOverrideWhatItFound) {
  EXPECT_FAILS(chooseTargetForFile({.arch = Arch{120}}), "driver-too-old",
               "--driver-version");
  EXPECT_FAILS(chooseTargetForFile({.arch = Arch{110}}), "ptxas-too-old",
               box.path("ptxas-12.9") + "; name another");
}

TEST_F(Machine, ADriverThatCannotAnswerCountsAsNone) {
  standIn().failingCall = 0;
  EXPECT_EQ(driverVersion(), std::nullopt);
  standIn().failingCall = 1;
  EXPECT_FAILS(Driver::get().version(), "driver-call-failed",
               "cuDriverGetVersion failed: the stand-in refused");
}

TEST_F(Machine, AMissingDriverIsAnOrdinaryError) {
  EXPECT_FAILS(Driver(box.path("libcuda.so.1")), "no-driver", "libcuda.so.1");
  EXPECT_FAILS(Driver("libm.so.6"), "no-driver", "cuGetErrorName");
}
