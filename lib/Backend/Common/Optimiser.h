#ifndef KJIT_LIB_BACKEND_COMMON_OPTIMISER_H
#define KJIT_LIB_BACKEND_COMMON_OPTIMISER_H

#include "Analyses.h"
#include "Stages.h"

#include "llvm/Transforms/InstCombine/InstCombine.h"

namespace kjit::backend {

/// Makes a pass of a function that says whether it changed anything.
struct Step : llvm::PassInfoMixin<Step> {
  using Run =
      std::function<bool(llvm::Function &, llvm::FunctionAnalysisManager &)>;
  explicit Step(Run change) : change(std::move(change)) {}

  llvm::PreservedAnalyses run(llvm::Function &function,
                              llvm::FunctionAnalysisManager &analyses) const {
    return change(function, analyses) ? llvm::PreservedAnalyses::none()
                                      : llvm::PreservedAnalyses::all();
  }

  Run change;
};

/// Runs passes on one function, one call at a time.
class Optimiser {
public:
  Optimiser(llvm::Function &function, llvm::FunctionAnalysisManager &analyses,
            const BackendOptions &options)
      : function(function), analyses(analyses), options(options) {}

  void prepare();

protected:
  bool isOn(Optimisation which) const {
    return !options.disabled.contains(which);
  }

  bool hasLoops();

  /// Says whether any changed the function.
  template <typename... Passes>
  bool run(Passes... passes) {
    bool changed = false;
    auto runOne = [&]<typename Pass>(Pass &pass) {
      if constexpr (std::is_same_v<Pass, llvm::InstCombinePass>)
        avoidWrongCombining(function);
      llvm::PreservedAnalyses kept = pass.run(function, analyses);
      analyses.invalidate(function, kept);
      changed |= !kept.areAllPreserved();
    };
    (runOne(passes), ...);
    return changed;
  }

  llvm::Function &function;
  llvm::FunctionAnalysisManager &analyses;
  const BackendOptions &options;
};

/// A pass that takes steps of an `Optimiser` on each function.
template <typename Kind, typename... Others>
llvm::ModuleToFunctionPassAdaptor onFunctions(const BackendOptions &options,
                                              void (Kind::*first)(),
                                              Others... others) {
  return llvm::createModuleToFunctionPassAdaptor(
      Step([=, &options](llvm::Function &function,
                         llvm::FunctionAnalysisManager &analyses) {
        Kind optimiser(function, analyses, options);
        (optimiser.*first)();
        ((optimiser.*others)(), ...);
        return true;
      }));
}

/// What LLVM's pass managers need.
struct PassRunner {
  PassRunner(llvm::TargetMachine &machine, bool vectorises);

  /// Runs `passes`, and then LLVM's own for the level.
  void
  runStockPipeline(llvm::Module &module, unsigned optLevel,
                   llvm::ModulePassManager passes = llvm::ModulePassManager());

  llvm::PassInstrumentationCallbacks callbacks;
  llvm::PassBuilder builder;
  Analyses analyses{builder};
};

} // namespace kjit::backend

#endif // KJIT_LIB_BACKEND_COMMON_OPTIMISER_H
