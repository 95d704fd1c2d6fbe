#include "kjit/Compiler/Program.h"

#include <gmock/gmock.h>

#include <fstream>
#include <thread>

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
                    {.checking = Checking::Off,
                     .disabled = OptimisationSet::parse(optimisations)})
        .emitLLVM(
            HostTarget{},
            {.smallArrays = true, .smallGrid = true, .disjointArrays = true});
  };
  EXPECT_THAT(codeWithout(""), HasSubstr("store <"));
  EXPECT_THAT(codeWithout(""), Not(HasSubstr("llvm.masked")));
  EXPECT_THAT(codeWithout("split-interior"), Not(HasSubstr("store <")));
}

static Specialization scaleBy(int factor) {
  KernelRequest request{"scale", parseSignature("void(int32[:])")};
  return Program::fromText("scale.py", "from numba import cuda\n"
                                       "@cuda.jit\n"
                                       "def scale(x): x[0] *= " +
                                           std::to_string(factor))
      .specialize({&request, 1}, {});
}

// Enough of them that several contexts are filled, shared and contended for.
TEST(Specialization, NeighboursAndThreadsDoNotChangeTheCode) {
  constexpr int count = 100;
  constexpr int threadCount = 4;
  const PtxTarget target{{90}, {8, 0}};
  auto factorOf = [](int index) { return 70001 + 2 * index; };
  std::vector<Specialization> early;
  early.reserve(count);
  for (int index = 0; index < count; ++index)
    early.push_back(scaleBy(factorOf(index)));

  std::vector<std::jthread> threads;
  threads.reserve(threadCount);
  for (int first = 0; first < threadCount; ++first)
    threads.emplace_back([&, first] {
      for (int index = first; index < count; index += threadCount) {
        std::string code = early[index].compile(target).code;
        EXPECT_THAT(code, HasSubstr(std::to_string(factorOf(index))));
        EXPECT_EQ(code, scaleBy(factorOf(index)).compile(target).code);
      }
    });
}

TEST(Specialization, LevelsDoNotChangeEachOthersCode) {
  Specialization scale = scaleBy(3);
  std::string before = scale.compile(HostTarget()).code;
  KernelRequest request{"idle", parseSignature("void()")};
  Program::fromText("idle.py",
                    "from numba import cuda\n@cuda.jit\ndef idle(): pass")
      .specialize({&request, 1}, {0})
      .compile(HostTarget());
  EXPECT_EQ(scale.compile(HostTarget()).code, before);
}
