#include "kjit/Dialect/Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace {

#define GEN_PASS_REGISTRATION
#include "kjit/Dialect/Transforms/Passes.h.inc"

struct LevelOptions : PassPipelineOptions<LevelOptions> {
  Option<unsigned> level{*this, "level", llvm::cl::desc("0 to 3"),
                         llvm::cl::init(3)};
};

} // namespace

void kj::addGeneralPasses(OpPassManager &manager, unsigned optLevel) {
  manager.addNestedPass<FuncOp>(createContractFloats());
  if (optLevel == 0) {
    manager.addPass(createInline({.budget = 0}));
    return;
  }
  manager.addPass(createInline());
  manager.addNestedPass<FuncOp>(createSimplify());
  manager.addPass(createFuseExpressions());
}

void kj::addVariantPasses(OpPassManager &manager, unsigned optLevel) {
  bool optimise = optLevel > 0;
  if (optimise) {
    // The facts of a launch show more writes to be harmless.
    manager.addPass(createFuseExpressions({.explain = true}));
    manager.addPass(createResolveOverlap());
  }
  manager.addNestedPass<FuncOp>(createExpandExpressions());
  // Calls inside expressions could not be inlined until now.
  if (optimise)
    manager.addPass(createInline());
  manager.addNestedPass<FuncOp>(createExpandIndices());
  if (optimise) {
    OpPassManager &functions = manager.nest<FuncOp>();
    functions.addPass(createSimplify());
    functions.addPass(createExposeExtents());
    functions.addPass(createApplyConstants());
    functions.addPass(createApplyRanges());
    functions.addPass(createSimplify());
    manager.addPass(createCoalesceArrays());
    manager.addPass(createPlaceArrays());
    manager.addNestedPass<FuncOp>(createDropOwners());
  }
  manager.addPass(createLowerErrors());
  OpPassManager &functions = manager.nest<FuncOp>();
  functions.addPass(createInsertCounts());
  if (optimise)
    functions.addPass(createElideCounts());
  functions.addPass(createShareCleanups());
  functions.addPass(createVerifyCounts());
}

void kj::registerPassesAndPipelines() {
  registerKJPasses();
  static PassPipelineRegistration<LevelOptions> general(
      "kj-general", "The passes that depend on neither launch nor target",
      [](OpPassManager &manager, const LevelOptions &options) {
        addGeneralPasses(manager, options.level);
      });
  static PassPipelineRegistration<LevelOptions> variant(
      "kj-variant", "The passes that follow, for one set of launch facts",
      [](OpPassManager &manager, const LevelOptions &options) {
        addVariantPasses(manager, options.level);
      });
}
