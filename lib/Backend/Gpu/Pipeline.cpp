// The passes that optimise LLVM IR for a GPU.
//
// LLVM's own pipeline is made for C++: it simplifies again and again as it
// inlines, and looks for idioms that kernels do not have. A GPU's has each pass
// that matters once, and leaves scheduling and the like to ptxas.

#include "../Common/LargeModules.h"
#include "../Common/Optimiser.h"
#include "../Common/Tuning/Tuning.h"
#include "GpuStages.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/IPO/FunctionAttrs.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/IPO/GlobalOpt.h"
#include "llvm/Transforms/IPO/Inliner.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/CorrelatedValuePropagation.h"
#include "llvm/Transforms/Scalar/DeadStoreElimination.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/GVN.h"
#include "llvm/Transforms/Scalar/IndVarSimplify.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopDeletion.h"
#include "llvm/Transforms/Scalar/LoopRotation.h"
#include "llvm/Transforms/Scalar/LoopUnrollPass.h"
#include "llvm/Transforms/Scalar/Reassociate.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimpleLoopUnswitch.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"

using namespace llvm;
using namespace kjit;
using namespace kjit::backend;

/// libdevice does not say that its bits of PTX end, and LLVM moves no access
/// over what may not.
static bool letPurePtxReturn(Function &function, FunctionAnalysisManager &) {
  bool changed = false;
  for (Instruction &op : instructions(function))
    if (isPurePtx(op) && !op.willReturn()) {
      cast<CallInst>(op).addFnAttr(Attribute::WillReturn);
      changed = true;
    }
  return changed;
}

namespace {

class GpuOptimiser : public Optimiser {
public:
  using Optimiser::Optimiser;

  void simplify() {
    prepare();
    splitInteriors();
    combine();
    if (hasLoops())
      simplifyLoops();
    run(SROAPass(SROAOptions::ModifyCFG), Step(promoteSmallArrays));
    numberValues();
    run(CorrelatedValuePropagationPass(), DSEPass(), ADCEPass());
    combine();
    if (hasLoops())
      unrollLoops();
    run(SimplifyCFGPass(
        SimplifyCFGOptions().hoistCommonInsts(true).sinkCommonInsts(true)));
  }

  void widenAccesses() {
    if (isOn(Optimisation::ShareAddresses) && options.facts.smallArrays &&
        options.facts.disjointArrays &&
        run(Step([](Function &body, auto &) { return shareAddresses(body); })))
      run(EarlyCSEPass(/*UseMemorySSA=*/true));
    if (isOn(Optimisation::Alignment))
      inferAlignment(function);
  }

  void afterMerging() {
    run(EarlyCSEPass());
    widenAccesses();
    combine();
  }

private:
  template <typename... Passes>
  static FunctionToLoopPassAdaptor onLoops(bool useMemorySSA,
                                           Passes... passes) {
    LoopPassManager manager;
    (manager.addPass(std::move(passes)), ...);
    return createFunctionToLoopPassAdaptor(std::move(manager), useMemorySSA);
  }

  void numberValues() {
    if (function.size() <= manyBlocks)
      run(GVNPass());
    else
      run(EarlyCSEPass(/*UseMemorySSA=*/true),
          GVNPass(GVNOptions().setMemDep(false)));
  }

  void combine() { run(InstCombinePass(), SimplifyCFGPass()); }

  void simplifyLoops() {
    run(Step(letPurePtxReturn), ReassociatePass(),
        onLoops(/*useMemorySSA=*/true, LoopRotatePass(),
                LICMPass(LICMOptions()), SimpleLoopUnswitchPass()),
        SimplifyCFGPass(), InstCombinePass(),
        onLoops(/*useMemorySSA=*/false, IndVarSimplifyPass(),
                LoopDeletionPass(), LoopFullUnrollPass(/*OptLevel=*/3)));
  }

  void unrollLoops() {
    run(onLoops(/*useMemorySSA=*/true, LICMPass(LICMOptions())));
    bool changed =
        isOn(Optimisation::ShortLoops) && run(Step(unrollShortLoops));
    if (isOn(Optimisation::BatchLoads))
      changed |= run(Step(batchLoads));
    // With 64-bit counters, ptxas does as well by itself.
    if (options.facts.smallArrays)
      changed |= run(LoopUnrollPass(LoopUnrollOptions(/*OptLevel=*/3)));
    if (changed)
      run(SROAPass(SROAOptions::PreserveCFG), InstCombinePass());
  }
};

} // namespace

static SmallVector<Function *> definitions(Module &module) {
  SmallVector<Function *> found;
  for (Function &function : module)
    if (!function.isDeclaration())
      found.push_back(&function);
  return found;
}

static void addInlining(ModulePassManager &passes,
                        const BackendOptions &options) {
  passes.addPass(onFunctions(options, &Optimiser::prepare));
  ModuleInlinerWrapperPass inliner(getInlineParams(/*OptLevel=*/3, 0));
  inliner.getPM().addPass(PostOrderFunctionAttrsPass());
  passes.addPass(std::move(inliner));
  passes.addPass(GlobalOptPass());
  passes.addPass(GlobalDCEPass());
}

ThreadMerging backend::optimiseForGpu(Module &module, TargetMachine &machine,
                                      const BackendOptions &options) {
  PassRunner runner(machine, /*vectorises=*/false);
  if (options.optLevel == 0) {
    runner.runStockPipeline(module, options.optLevel);
    return {};
  }
  Analyses &analyses = runner.analyses;
  ModulePassManager passes;
  runner.builder.invokePipelineStartEPCallbacks(passes, OptimizationLevel::O3);
  if (definitions(module).size() > 1)
    addInlining(passes, options);
  passes.addPass(onFunctions(options, &GpuOptimiser::simplify));
  passes.addPass(GlobalDCEPass());
  passes.run(module, analyses.modules);

  ThreadMerging merging;
  for (Function *function : definitions(module)) {
    if (function->getCallingConv() == CallingConv::PTX_Kernel) {
      analyses.functions.clear();
      if (Function *merged = mergeThreads(*function, options.facts, merging)) {
        GpuOptimiser(*merged, analyses.functions, options).afterMerging();
        continue;
      }
    }
    GpuOptimiser(*function, analyses.functions, options).widenAccesses();
  }
  return merging;
}
