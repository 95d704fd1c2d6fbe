#include "kjit/Compiler/Program.h"

#include <gmock/gmock.h>

#include <fstream>

using namespace kjit;
using testing::HasSubstr;
using testing::Not;

static std::string ptxOf(unsigned optLevel, LaunchFacts facts) {
  std::string path = testing::TempDir() + "kjit-specialization.py";
  std::ofstream(path) << "from numba import cuda\n"
                         "@cuda.jit\n"
                         "def copy(x, y): y[0] = x[0]\n";
  KernelRequest request{"copy", parseSignature("void(int32[:], int32[:])")};
  return Program(path)
      .specialize({&request, 1}, {optLevel})
      .compile(PtxTarget{{90}, {8, 0}}, facts)
      .code;
}

TEST(Specialization, EveryLevelFitsTheBlock) {
  for (unsigned optLevel : {0, 3}) {
    EXPECT_THAT(ptxOf(optLevel, {.maxBlockThreads = 1024}),
                HasSubstr(".maxntid 1024"));
    EXPECT_THAT(ptxOf(optLevel, {}), Not(HasSubstr(".maxntid")));
  }
}

TEST(Specialization, LevelZeroIgnoresTheOtherFacts) {
  LaunchFacts facts{
      .smallArrays = true, .smallGrid = true, .disjointArrays = true};
  EXPECT_EQ(ptxOf(0, facts), ptxOf(0, {}));
  EXPECT_THAT(ptxOf(3, facts), HasSubstr("ld.global.nc"));
}

TEST(Specialization, TheHostVectorisesAGuardedKernelWithoutMasks) {
  std::string path = testing::TempDir() + "kjit-guarded.py";
  std::ofstream(path) << "from numba import cuda\n"
                         "@cuda.jit\n"
                         "def add(x, y):\n"
                         "    i = cuda.grid(1)\n"
                         "    if 0 < i < y.size: y[i] += x[i - 1]\n";
  KernelRequest request{"add",
                        parseSignature("void(float32[::1], float32[::1])")};
  auto codeWithout = [&](std::string_view optimisations) {
    return Program(path)
        .specialize({&request, 1},
                    {.disabled = OptimisationSet::parse(optimisations)})
        .emitLLVM(
            HostTarget{},
            {.smallArrays = true, .smallGrid = true, .disjointArrays = true});
  };
  EXPECT_THAT(codeWithout(""), HasSubstr("store <"));
  EXPECT_THAT(codeWithout(""), Not(HasSubstr("llvm.masked")));
  EXPECT_THAT(codeWithout("split-interior"), Not(HasSubstr("store <")));
}
