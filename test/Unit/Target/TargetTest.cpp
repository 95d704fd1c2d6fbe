#include "Helpers/Fails.h"

#include "kjit/Support/Text.h"
#include "kjit/Target/Choice.h"
#include "kjit/Target/Tables.h"

using namespace kjit;
using testing::ElementsAre;

static std::string choose(const TargetRequest &request) {
  PtxTarget target = chooseTarget(request).target;
  return concat(target.arch, " ", target.version);
}

TEST(Spelling, RoundTrips) {
  for (Arch arch : knownArchs())
    EXPECT_EQ(parseArch(concat(arch)), arch);
  EXPECT_EQ(parseArch("sm_100f"), (Arch{100, 'f'}));
  EXPECT_EQ(parseCudaVersion("12.10"), (CudaVersion{12, 10}));
  EXPECT_EQ(concat(parsePtxVersion("8.4")), "8.4");
}

TEST(Spelling, RefusesOtherText) {
  for (const char *text : {"", "90", "sm_", "sm_90x", "sm_90aa", "sm_-90",
                           "sm_9.0", "sm_99999999999"})
    EXPECT_FAILS(parseArch(text), "malformed-arch", concat("'", text, "'"));
  for (const char *text : {"", "8", "8.", ".4", "8.4.1", "-8.4", " 8.4"})
    EXPECT_FAILS(parsePtxVersion(text), "malformed-version", "not a PTX");
  EXPECT_FAILS(parseCudaVersion("535.104"), "malformed-version", "nvidia-smi");
}

TEST(Choice, TakesTheFloorWhenNothingIsKnown) {
  EXPECT_EQ(choose({}), "sm_75 7.8");
  EXPECT_EQ(choose({.arch = Arch{50}}), "sm_50 7.8");
  EXPECT_EQ(choose({.arch = Arch{90, 'a'}}), "sm_90a 8.0");
  EXPECT_EQ(choose({.arch = Arch{100, 'f'}}), "sm_100f 8.8");
  EXPECT_EQ(choose({.arch = Arch{120}}), "sm_120 8.7");
  EXPECT_EQ(choose({.arch = Arch{80}, .assembler = {{12, 4}}}), "sm_80 7.8");
}

TEST(Choice, FollowsTheDriver) {
  const std::pair<const char *, const char *> cases[] = {
      {"11.8", "7.8"}, {"11.9", "7.8"},  {"12.0", "8.0"}, {"12.4", "8.4"},
      {"12.5", "8.5"}, {"12.6", "8.5"},  {"12.7", "8.6"}, {"12.8", "8.7"},
      {"12.9", "8.8"}, {"12.10", "8.8"}, {"13.0", "9.0"}, {"13.2", "9.0"},
      {"15.1", "9.0"}};
  for (auto [driver, ptx] : cases)
    EXPECT_EQ(choose({.gpu = Arch{80}, .driver = parseCudaVersion(driver)}),
              concat("sm_80 ", ptx));
}

TEST(Choice, NamesTheLowestCeiling) {
  auto reasons = [](CudaVersion driver, CudaVersion assembler) {
    return chooseTarget(
               {.gpu = Arch{61}, .driver = driver, .assembler = assembler})
        .reasons;
  };
  EXPECT_THAT(
      reasons({12, 0}, {12, 4}),
      ElementsAre("sm_61: the GPU has compute capability 6.1",
                  "PTX 8.0: it is the newest that the driver (CUDA 12.0) takes",
                  "compiled by the driver: nothing is linked"));
  EXPECT_EQ(reasons({13, 0}, {12, 4})[1],
            "PTX 8.4: it is the newest that ptxas (CUDA 12.4) takes");
  EXPECT_EQ(reasons({13, 2}, {13, 1})[1],
            "PTX 9.0: it is the newest that LLVM emits");
}

TEST(Choice, GivesAnUnknownGpuAPlainArchitecture) {
  EXPECT_EQ(choose({.gpu = Arch{140}, .driver = {{14, 0}}}), "sm_121 9.0");
  EXPECT_EQ(choose({.gpu = Arch{107}, .driver = {{13, 4}}}), "sm_103 9.0");
  EXPECT_EQ(choose({.arch = Arch{80}, .gpu = Arch{90}}), "sm_80 7.8");
}

TEST(Choice, HoldsAnExplicitVersionWithinBounds) {
  auto ask = [](Arch arch, PtxVersion version) {
    return choose({.arch = arch, .driver = {{12, 4}}, .version = version});
  };
  EXPECT_EQ(ask({90}, {8, 1}), "sm_90 8.1");
  EXPECT_FAILS(ask({90}, {8, 5}), "ptx-version-too-new",
               "the driver (CUDA 12.4) takes at most 8.4");
  EXPECT_FAILS(ask({90, 'a'}, {7, 8}), "ptx-version-too-old", "8.0 or newer");
  EXPECT_FAILS(ask({50}, {7, 0}), "ptx-version-too-old", "7.8 or newer");
  EXPECT_FAILS(ask({90}, {7, 9}), "unknown-ptx-version", "PTX 7.9");
  EXPECT_FAILS(choose({.version = {{9, 1}}}), "ptx-version-too-new",
               "LLVM emits at most 9.0");
}

TEST(Choice, SaysWhatIsTooOld) {
  EXPECT_FAILS(choose({.gpu = Arch{120}, .driver = {{12, 4}}}),
               "driver-too-old", "needs PTX 8.7; use one of CUDA 12.8");
  EXPECT_FAILS(choose({.driver = {{11, 7}}}), "driver-too-old", "CUDA 11.8");
  EXPECT_FAILS(choose({.arch = Arch{100}, .assembler = {{12, 6}}}),
               "ptxas-too-old", "takes PTX up to 8.5");
  EXPECT_FAILS(choose({.gpu = Arch{37}}), "gpu-too-old", "3.7");
}

TEST(CheckTarget, RefusesWhatWouldAbortLLVM) {
  EXPECT_NO_THROW(checkTarget({{121, 'f'}, {8, 8}}));
  EXPECT_FAILS(checkTarget({{121, 'f'}, {8, 7}}), "ptx-version-too-old", "8.8");
  EXPECT_FAILS(checkTarget({{90}, {9, 1}}), "unknown-ptx-version", "9.1");
  EXPECT_FAILS(checkTarget({{90, 'f'}, {9, 0}}), "unknown-arch", "sm_90f");
  EXPECT_FAILS(checkTarget({{91}, {9, 0}}), "unknown-arch", "sm_90, sm_90a");
}

TEST(Choice, RefusesAnArchitectureThatTheGpuCannotRun) {
  EXPECT_EQ(choose({.arch = Arch{100, 'f'}, .gpu = Arch{103}}), "sm_100f 8.8");
  for (Arch arch : {Arch{121}, Arch{100, 'f'}, Arch{90, 'a'}})
    EXPECT_FAILS(choose({.arch = arch, .gpu = Arch{120}}), "arch-not-for-gpu",
                 "set it to sm_120");
}

TEST(Tables, KeepSm101OutOfItsNeighboursFamily) {
  EXPECT_FALSE(ptxRunsOn({100, 'f'}, {101}));
  EXPECT_FALSE(ptxRunsOn({101, 'f'}, {103}));
  EXPECT_TRUE(ptxRunsOn({101, 'f'}, {110}));
  EXPECT_TRUE(ptxRunsOn({101}, {103}));
  EXPECT_FALSE(cubinRunsOn({100}, {101}));
  EXPECT_FALSE(cubinRunsOn({101}, {103}));
  EXPECT_FALSE(cubinRunsOn({101}, {110}));
  EXPECT_TRUE(cubinRunsOn({100}, {103}));
}

/// Chooses for code that needs sm_90 and PTX 8.1, and tells so as lowering
/// does.
static std::string chooseForFeature(const TargetRequest &request) {
  Requirement line{"feature()", 90, {8, 1}, {"k.py", 7, 5, "    feature()"}};
  return compileForBestTarget(request, [&](const TargetChoice &choice) {
    if (!line.isMetBy(choice.target))
      throw UnmetRequirements({line}, choice.target);
    return choice.reasons[1];
  });
}

TEST(Requirements, RaiseTheFloor) {
  EXPECT_EQ(chooseForFeature({.arch = Arch{90}}),
            "PTX 8.1: it is the oldest for feature(), and no driver is known");
  EXPECT_EQ(chooseForFeature({.arch = Arch{100}}),
            "PTX 8.6: it is the oldest for sm_100, and no driver is known");
}

TEST(Requirements, NameTheLineTheDriverTheGpuAndTheRemedy) {
  for (const char *text :
       {"k.py:7:5", "needs PTX 8.1", "driver (CUDA 12.0) takes at most 8.0",
        "update the driver to CUDA 12.1", "GPU has compute capability 9.0",
        "a PTX version is not a compute capability"})
    EXPECT_FAILS(chooseForFeature({.gpu = Arch{90}, .driver = {{12, 0}}}),
                 "target-lacks-feature", text);
  EXPECT_FAILS(chooseForFeature({.gpu = Arch{61}, .driver = {{12, 4}}}),
               "target-lacks-feature", "the GPU has 6.1; run it on a newer");
  EXPECT_FAILS(chooseForFeature({.arch = Arch{80}}), "target-lacks-feature",
               "compile for sm_90");
  EXPECT_FAILS(chooseForFeature({.arch = Arch{90}, .version = {{8, 0}}}),
               "target-lacks-feature", "8.0 was asked for");
  EXPECT_FAILS(chooseForFeature({.arch = Arch{90}, .assembler = {{11, 8}}}),
               "target-lacks-feature", "update ptxas to CUDA 12.1");
}
