#include "Helpers/Fails.h"

#include "kjit/Support/Text.h"
#include "kjit/Target/Choice.h"

using namespace kjit;

static TargetChoice link(CudaVersion driver, LinkRequest request,
                         Arch gpu = {90}) {
  return chooseTarget({.gpu = gpu, .driver = driver, .link = request});
}

static LinkRequest ptx(PtxVersion version,
                       std::optional<CudaVersion> nvJitLink = {}) {
  return {.newestPtx = {{"f.ptx", version}}, .nvJitLink = nvJitLink};
}

TEST(Route, TakesTheNewerLinker) {
  EXPECT_EQ(link({12, 4}, ptx({8, 4})).route, Route::DriverLinker);
  EXPECT_EQ(link({12, 4}, ptx({8, 4}, {{12, 3}})).route, Route::DriverLinker);
  EXPECT_EQ(link({12, 4}, ptx({8, 4}, {{12, 4}})).route, Route::NvJitLink);
  EXPECT_EQ(link({13, 0}, ptx({9, 5}, {{13, 5}})).route, Route::NvJitLink);
}

TEST(Route, LinksWhatIsNewerThanTheDriverToACubin) {
  TargetChoice choice =
      link({12, 0}, {.nvrtc = {{12, 4}}, .nvJitLink = {{12, 4}}}, {61});
  EXPECT_EQ(choice.route, Route::NvJitLink);
  EXPECT_EQ(choice.target, (PtxTarget{{61}, {8, 0}}));
}

TEST(Route, PassesOverAnNvJitLinkThatCannotServe) {
  EXPECT_EQ(link({12, 4}, ptx({8, 0}, {{13, 0}})).route, Route::DriverLinker);
  EXPECT_EQ(link({13, 0}, ptx({8, 0}, {{13, 0}}), {61}).route,
            Route::DriverLinker);
}

TEST(Route, AnOlderNvJitLinkSetsTheCeiling) {
  TargetChoice choice = link({13, 0}, {.ltoIr = "f", .nvJitLink = {{12, 4}}});
  EXPECT_EQ(choice.reasons[1],
            "PTX 8.4: it is the newest that nvJitLink (CUDA 12.4) takes");
}

TEST(Route, MachineCodeIsForTheGpuItself) {
  TargetChoice choice = link({14, 0}, ptx({8, 0}, {{14, 0}}), {140});
  EXPECT_EQ(concat(choice.target.arch, " ", choice.machine), "sm_121 sm_140");
}

TEST(Route, SaysWhyNothingCanLink) {
  EXPECT_FAILS(
      link({12, 0}, ptx({8, 4})), "no-linker",
      "'f.ptx' is PTX 8.4; the driver (CUDA 12.0) cannot link that, "
      "and no nvJitLink of CUDA 12.3 or newer is installed; run `pip install "
      "'nvidia-nvjitlink-cu12>=12.4'`");
  EXPECT_FAILS(link({13, 0}, ptx({9, 1}, {{13, 0}})), "no-linker",
               "nvidia-nvjitlink>=13.1");
  EXPECT_FAILS(link({12, 9}, {.nvrtc = {{13, 0}}, .nvJitLink = {{13, 0}}}),
               "no-linker", "update the driver to CUDA 13.0");
  EXPECT_FAILS(link({13, 0}, {.ltoIr = "f.ltoir"}), "no-linker", "is LTO-IR");
  EXPECT_FAILS(link({13, 0}, {.nvrtc = {{13, 0}}}, {61}), "nvrtc-too-new",
               "nvidia-cuda-nvrtc-cu12");
}

TEST(Route, RefusesACubinThatTheDriverWouldNotLoad) {
  auto cubin = [](Arch arch, CudaVersion driver, CudaVersion ptxas) {
    return chooseTarget({.arch = arch,
                         .driver = driver,
                         .assembler = ptxas,
                         .destination = Destination::CubinFile});
  };
  EXPECT_EQ(cubin({80}, {12, 0}, {12, 9}).route, Route::Ptxas);
  EXPECT_FAILS(cubin({80}, {12, 9}, {13, 0}), "ptxas-too-new", "loads nothing");
  EXPECT_FAILS(cubin({61}, {13, 0}, {13, 0}), "ptxas-too-new", "for sm_61");
}
