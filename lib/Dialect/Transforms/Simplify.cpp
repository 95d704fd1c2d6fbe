#include "CommonValues.h"
#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Transforms/Passes.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/RegionUtils.h"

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
  for (OpOperand *source : sourcesOf(argument)) {
    Value value = source->get();
    if (value == argument || value == only)
      continue;
    if (only)
      return {};
    only = value;
  }
  return only;
}

static void eraseArgument(Block &block, unsigned index) {
  for (Block *from : block.getPredecessors())
    from->getTerminator()->eraseOperand(index);
  block.eraseArgument(index);
}

static bool removeTrivialArguments(FuncOp function) {
  bool changed = false;
  for (Block *block : blocksInOrder(function.getBody())) {
    for (unsigned index = block->getNumArguments(); index-- > 0;) {
      Value only = onlyValueOf(block->getArgument(index));
      if (!only)
        continue;
      block->getArgument(index).replaceAllUsesWith(only);
      eraseArgument(*block, index);
      changed = true;
    }
  }
  return changed;
}

namespace {

/// Finds what no effect depends on, also where it feeds itself around a loop.
/// MLIR's own search takes a round over the function for each loop in a chain.
class DeadCode {
public:
  explicit DeadCode(FuncOp function) : function(function) {
    keep(function);
    while (!pending.empty()) {
      Value value = pending.pop_back_val();
      if (Operation *op = value.getDefiningOp()) {
        keep(op);
        continue;
      }
      auto argument = cast<BlockArgument>(value);
      if (keptArguments.insert(argument).second)
        for (OpOperand *source : sourcesOf(argument))
          pending.push_back(source->get());
    }
  }

  bool erase() {
    bool changed = false;
    function.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (keptOps.contains(op))
        return WalkResult::advance();
      op->dropAllUses();
      op->erase();
      changed = true;
      return WalkResult::skip();
    });
    for (Block &block : llvm::drop_begin(function.getBody()))
      for (unsigned index = block.getNumArguments(); index-- > 0;)
        if (!keptArguments.contains(block.getArgument(index))) {
          block.getArgument(index).dropAllUses();
          eraseArgument(block, index);
          changed = true;
        }
    return changed;
  }

private:
  void keep(Operation *op) {
    if (!keptOps.insert(op).second)
      return;
    if (!isa<BranchOp>(op))
      llvm::append_range(pending, op->getOperands());
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        if (!wouldOpBeTriviallyDead(&inner))
          keep(&inner);
  }

  FuncOp function;
  DenseSet<Operation *> keptOps;
  DenseSet<Value> keptArguments;
  SmallVector<Value> pending;
};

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
    // The driver's own work on regions merges blocks that look alike, barriers
    // and all, or else takes quadratic time.
    GreedyRewriteConfig config;
    config.setUseTopDownTraversal()
        .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled)
        .setMaxIterations(1);

    // Each step can give the others more to do, but rarely for long.
    constexpr unsigned maxRounds = 8;
    bool changed = true;
    for (unsigned round = 0; changed && round < maxRounds; ++round) {
      // It fails if it has changed something, and so may not have finished.
      bool folded = failed(applyPatternsGreedily(function, patterns, config));
      IRRewriter rewriter(&getContext());
      changed = succeeded(eraseUnreachableBlocks(rewriter, function.getBody()));
      changed |= removeTrivialArguments(function);
      if (round > 0 && !folded && !changed)
        return;
      if (llvm::any_of(llvm::drop_begin(function.getBody()),
                       [](Block &block) { return block.getNumArguments(); }))
        changed |= DeadCode(function).erase();
      changed |= shareCommonValues(function);
    }
  }

  FrozenRewritePatternSet patterns;
};

} // namespace
