#include "Optimiser.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"

using namespace llvm;
using namespace kjit::backend;

void Optimiser::prepare() {
  run(SROAPass(SROAOptions::ModifyCFG), EarlyCSEPass(), SimplifyCFGPass());
}

bool Optimiser::hasLoops() {
  return !analyses.getResult<LoopAnalysis>(function).empty();
}

static PipelineTuningOptions tuningFor(bool vectorises) {
  PipelineTuningOptions tuning;
  tuning.LoopVectorization = tuning.SLPVectorization = vectorises;
  return tuning;
}

PassRunner::PassRunner(TargetMachine &machine, bool vectorises)
    : builder(&machine, tuningFor(vectorises), std::nullopt, &callbacks) {
  callbacks.registerBeforeNonSkippedPassCallback(
      [](StringRef pass, const Any &unit) {
        if (pass == InstCombinePass::name())
          avoidWrongCombining(
              const_cast<Function &>(*any_cast<const Function *>(unit)));
      });
}

void PassRunner::runStockPipeline(Module &module, unsigned optLevel,
                                  ModulePassManager passes) {
  using Level = OptimizationLevel;
  passes.addPass(builder.buildPerModuleDefaultPipeline(
      std::array{Level::O0, Level::O1, Level::O2, Level::O3}[optLevel]));
  passes.addPass(GlobalDCEPass());
  passes.run(module, analyses.modules);
}
