// A pass that kjit leaves out by its name would return unseen under a new one.

#include "Common/Stages.h"
#include "Cpu/HostCodePasses.h"
#include "Gpu/GpuCodePasses.h"

#include "llvm/Target/TargetMachine.h"

#include <gtest/gtest.h>

using namespace kjit;
using namespace kjit::backend;

namespace {

/// The passes of code generation that LLVM would run at -O3.
struct OfferedPasses : llvm::legacy::PassManagerBase {
  explicit OfferedPasses(const Platform &platform)
      : machine(borrowMachine(platform.processor(), /*optLevel=*/3)) {
    EXPECT_FALSE(machine->addPassesToEmitFile(
        *this, out, nullptr, llvm::CodeGenFileType::AssemblyFile));
  }

  void add(llvm::Pass *pass) override {
    names.insert(nameOf(*pass));
    passes.add(pass);
  }

  Machine machine;
  llvm::raw_null_ostream out;
  llvm::legacy::PassManager passes;
  llvm::StringSet<> names;
};

} // namespace

TEST(CodePasses, NamesOnlyWhatLLVMRunsForAGpu) {
  OfferedPasses offered(*makeGpuPlatform({Arch{90}, {8, 0}}));
  for (llvm::StringRef name : GpuCodePasses::namedPasses())
    EXPECT_TRUE(offered.names.contains(name)) << name.str();
}

TEST(CodePasses, NamesOnlyWhatLLVMRunsForTheHost) {
  OfferedPasses offered(*makeCpuPlatform());
  EXPECT_EQ(offered.names.contains(HostCodePasses::leftOut),
            offered.machine->getTargetTriple().isX86());
}
