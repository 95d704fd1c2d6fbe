// The passes that optimise LLVM IR.
//
// LLVM's own pipeline is made for C++: it simplifies again and again as it
// inlines, and looks for idioms that kernels do not have. A GPU's has each pass
// that matters once, and leaves scheduling and the like to ptxas.

#include "../Common/Analyses.h"
#include "../Cpu/GuardedLoops.h"
#include "../Common/LargeModules.h"
#include "../Common/Stages.h"
#include "../Common/Tuning/Tuning.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"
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
#include "llvm/Transforms/Utils/LCSSA.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Vectorize/VectorCombine.h"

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

namespace {

/// Makes a pass of a function that says whether it changed anything.
struct Step : PassInfoMixin<Step> {
  using Run = std::function<bool(Function &, FunctionAnalysisManager &)>;
  explicit Step(Run change) : change(std::move(change)) {}

  PreservedAnalyses run(Function &function,
                        FunctionAnalysisManager &analyses) const {
    return change(function, analyses) ? PreservedAnalyses::none()
                                      : PreservedAnalyses::all();
  }

  Run change;
};

/// Runs passes on one function, one call at a time.
class Optimiser {
public:
  Optimiser(Function &function, FunctionAnalysisManager &analyses,
            const BackendOptions &options)
      : function(function), analyses(analyses), options(options) {}

  void prepare() {
    run(SROAPass(SROAOptions::ModifyCFG), EarlyCSEPass(), SimplifyCFGPass());
  }

  void splitInteriors() {
    if (isOn(Optimisation::SplitInterior) && hasLoops())
      run(LoopSimplifyPass(), LCSSAPass(), Step(splitInterior));
  }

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
  bool isOn(Optimisation which) const {
    return !options.disabled.contains(which);
  }

  bool hasLoops() {
    return !analyses.getResult<LoopAnalysis>(function).empty();
  }

  /// Says whether any changed the function.
  template <typename... Passes>
  bool run(Passes... passes) {
    bool changed = false;
    auto runOne = [&]<typename Pass>(Pass &pass) {
      if constexpr (std::is_same_v<Pass, InstCombinePass>)
        avoidWrongCombining(function);
      PreservedAnalyses kept = pass.run(function, analyses);
      analyses.invalidate(function, kept);
      changed |= !kept.areAllPreserved();
    };
    (runOne(passes), ...);
    return changed;
  }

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

  Function &function;
  FunctionAnalysisManager &analyses;
  const BackendOptions &options;
};

} // namespace

static SmallVector<Function *> definitions(Module &module) {
  SmallVector<Function *> found;
  for (Function &function : module)
    if (!function.isDeclaration())
      found.push_back(&function);
  return found;
}

/// A pass that takes steps of the `Optimiser` on each function.
static Step steps(const BackendOptions &options,
                  SmallVector<void (Optimiser::*)()> chosen) {
  return Step([&options, chosen = std::move(chosen)](
                  Function &function, FunctionAnalysisManager &analyses) {
    Optimiser optimiser(function, analyses, options);
    for (auto step : chosen)
      (optimiser.*step)();
    return true;
  });
}

static void addInlining(ModulePassManager &passes,
                        const BackendOptions &options) {
  passes.addPass(
      createModuleToFunctionPassAdaptor(steps(options, {&Optimiser::prepare})));
  ModuleInlinerWrapperPass inliner(getInlineParams(/*OptLevel=*/3, 0));
  inliner.getPM().addPass(PostOrderFunctionAttrsPass());
  passes.addPass(std::move(inliner));
  passes.addPass(GlobalOptPass());
  passes.addPass(GlobalDCEPass());
}

static ThreadMerging optimiseForGpu(Module &module, PassBuilder &builder,
                                    Analyses &analyses,
                                    const BackendOptions &options) {
  ModulePassManager passes;
  builder.invokePipelineStartEPCallbacks(passes, OptimizationLevel::O3);
  if (definitions(module).size() > 1)
    addInlining(passes, options);
  passes.addPass(createModuleToFunctionPassAdaptor(
      steps(options, {&Optimiser::simplify})));
  passes.addPass(GlobalDCEPass());
  passes.run(module, analyses.modules);

  ThreadMerging merging;
  for (Function *function : definitions(module)) {
    if (function->getCallingConv() == CallingConv::PTX_Kernel) {
      analyses.functions.clear();
      if (Function *merged = mergeThreads(*function, options.facts, merging)) {
        Optimiser(*merged, analyses.functions, options).afterMerging();
        continue;
      }
    }
    Optimiser(*function, analyses.functions, options).widenAccesses();
  }
  return merging;
}

static void runStockPipeline(Module &module, PassBuilder &builder,
                             Analyses &analyses,
                             const BackendOptions &options) {
  using Level = OptimizationLevel;
  ModulePassManager passes;
  if (options.optLevel > 0) {
    passes.addPass(createModuleToFunctionPassAdaptor(
        steps(options, {&Optimiser::prepare, &Optimiser::splitInteriors})));
    builder.registerVectorizerStartEPCallback(
        [](FunctionPassManager &before, Level) {
          before.addPass(Step(hideTangledLoops));
        });
    builder.registerScalarOptimizerLateEPCallback(
        [](FunctionPassManager &late, Level) {
          late.addPass(Step(promoteSmallArrays));
        });
  }
  passes.addPass(builder.buildPerModuleDefaultPipeline(std::array{
      Level::O0, Level::O1, Level::O2, Level::O3}[options.optLevel]));
  passes.addPass(GlobalDCEPass());
  passes.run(module, analyses.modules);
}

ThreadMerging backend::optimise(Module &module, TargetMachine &machine,
                                const BackendOptions &options) {
  bool isGpu = machine.getTargetTriple().isNVPTX();
  PipelineTuningOptions tuning;
  tuning.LoopVectorization = tuning.SLPVectorization = !isGpu;
  PassInstrumentationCallbacks callbacks;
  // LLVM 22's merges calls of an intrinsic whose operands differ in type.
  if (!isGpu)
    callbacks.registerShouldRunOptionalPassCallback(
        [](StringRef pass, const Any &) {
          return pass != VectorCombinePass::name();
        });
  callbacks.registerBeforeNonSkippedPassCallback(
      [](StringRef pass, const Any &unit) {
        if (pass == InstCombinePass::name())
          avoidWrongCombining(
              const_cast<Function &>(*any_cast<const Function *>(unit)));
      });
  PassBuilder builder(&machine, tuning, std::nullopt, &callbacks);
  Analyses analyses(builder);
  if (isGpu && options.optLevel > 0)
    return optimiseForGpu(module, builder, analyses, options);
  if (options.optLevel > 0 &&
      !options.disabled.contains(Optimisation::SplitInterior))
    trimGuardedLoops(builder);
  runStockPipeline(module, builder, analyses, options);
  return {};
}
