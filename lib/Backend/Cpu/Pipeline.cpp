// The passes that optimise LLVM IR for the host: LLVM's own, and a few more.

#include "../Common/Optimiser.h"
#include "../Common/Tuning/Tuning.h"
#include "CpuStages.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Vectorize/VectorCombine.h"

using namespace llvm;
using namespace kjit;
using namespace kjit::backend;

/// Whether some value of an iteration is reached through very many chains of
/// operands, as the results of a sorting network are.
static bool isTangled(Loop &loop, LoopInfo &loops) {
  constexpr uint64_t maxChains = 1 << 16;
  DenseMap<Value *, uint64_t> chains;
  LoopBlocksRPO blocks(&loop);
  blocks.perform(&loops);
  for (BasicBlock *block : blocks)
    for (Instruction &op : *block) {
      uint64_t count = 1;
      for (Value *used : op.operands())
        count += chains.lookup(used);
      if (count > maxChains)
        return true;
      chains[&op] = count;
    }
  return false;
}

/// LLVM's vectoriser follows each such chain, which may never end.
static bool hideTangledLoops(Function &function,
                             FunctionAnalysisManager &analyses) {
  LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  for (Loop *loop : loops.getLoopsInPreorder())
    if (loop->isInnermost() && isTangled(*loop, loops))
      addStringMetadataToLoop(loop, "llvm.loop.isvectorized", 1);
  return false;
}

void backend::optimiseForCpu(Module &module, TargetMachine &machine,
                             const BackendOptions &options) {
  PassRunner runner(machine, /*vectorises=*/true);
  // LLVM 22's merges calls of an intrinsic whose operands differ in type.
  runner.callbacks.registerShouldRunOptionalPassCallback(
      [](StringRef pass, const Any &) {
        return pass != VectorCombinePass::name();
      });
  ModulePassManager first;
  if (options.optLevel > 0) {
    first.addPass(onFunctions(options, &Optimiser::prepare));
    runner.builder.registerVectorizerStartEPCallback(
        [](FunctionPassManager &before, OptimizationLevel) {
          before.addPass(Step(hideTangledLoops));
        });
    runner.builder.registerScalarOptimizerLateEPCallback(
        [](FunctionPassManager &late, OptimizationLevel) {
          late.addPass(Step(promoteSmallArrays));
        });
  }
  runner.runStockPipeline(module, options.optLevel, std::move(first));
}
