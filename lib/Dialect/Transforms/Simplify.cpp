#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Transforms/Passes.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_SIMPLIFY
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

/// The one value, apart from itself, that `argument` is ever given. Such a
/// value reaches every predecessor, and so dominates the block.
static Value onlyValueOf(BlockArgument argument) {
  Value only;
  for (Block *from : argument.getOwner()->getPredecessors()) {
    Value value = from->getTerminator()->getOperand(argument.getArgNumber());
    if (value == argument || value == only)
      continue;
    if (only)
      return {};
    only = value;
  }
  return only;
}

static bool removeTrivialArguments(FuncOp function) {
  bool changed = false;
  for (Block *block : reversePostOrder(function)) {
    for (unsigned index = block->getNumArguments(); index-- > 0;) {
      Value only = onlyValueOf(block->getArgument(index));
      if (!only)
        continue;
      block->getArgument(index).replaceAllUsesWith(only);
      for (Block *from : block->getPredecessors())
        from->getTerminator()->eraseOperand(index);
      block->eraseArgument(index);
      changed = true;
    }
  }
  return changed;
}

namespace {

struct Simplify : kj::impl::SimplifyBase<Simplify> {
  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet set(context);
    for (RegisteredOperationName op :
         context->getRegisteredOperationsByDialect("kj"))
      op.getCanonicalizationPatterns(set, context);
    patterns = std::move(set);
    return success();
  }

  void runOnOperation() override {
    FuncOp function = getOperation();
    // The aggressive level merges blocks that look alike, barriers and all.
    GreedyRewriteConfig config;
    config.setUseTopDownTraversal().setRegionSimplificationLevel(
        GreedySimplifyRegionLevel::Normal);

    // Each step can give the others more to do, but rarely for long.
    constexpr unsigned maxRounds = 3;
    bool changed = true;
    for (unsigned round = 0; changed && round < maxRounds; ++round) {
      (void)applyPatternsGreedily(function, patterns, config);
      changed = removeTrivialArguments(function);
      IRRewriter rewriter(&getContext());
      DominanceInfo dominance(function);
      bool shared = false;
      eliminateCommonSubExpressions(rewriter, dominance, function, &shared);
      changed |= shared;
    }
  }

  FrozenRewritePatternSet patterns;
};

} // namespace
