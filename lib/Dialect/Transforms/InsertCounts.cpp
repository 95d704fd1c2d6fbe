#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Analysis/Ownership.h"
#include "kjit/Dialect/IR/Limits.h"
#include "kjit/Dialect/Transforms/Passes.h"
#include "kjit/Dialect/Transforms/Remarks.h"
#include "kjit/Support/Text.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_INSERTCOUNTS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

namespace {

struct InsertCounts : kj::impl::InsertCountsBase<InsertCounts> {
  void runOnOperation() override {
    SmallVector<Block *> blocks = blocksInOrder(getOperation().getBody());
    Liveness liveness(getOperation());
    if (!liveness.isComplete()) {
      (void)refuse(getOperation().getLoc(), "too-many-live-arrays"_diag,
                   concat("the arrays that this function holds, times the "
                          "places where it branches or can fail, exceed ",
                          limits::heldArrays,
                          "; use rows of one array, or finish with some "
                          "before making others"));
      return signalPassFailure();
    }
    SmallVector<Holders> liveOut;
    for (Block *block : blocks)
      countWithin(block, liveOut.emplace_back(liveness.atEndOf(block)));
    for (auto [block, live] : llvm::zip_equal(blocks, liveOut))
      for (BlockOperand &edge : block->getTerminator()->getBlockOperands())
        releaseOnEdge(edge, live, liveness.atStartOf(edge.get()));
  }

  void release(OpBuilder &builder, Value holder) {
    ReleaseOp::create(builder, holder.getLoc(), holder);
    ++numCounts;
  }

  /// Goes backward, so the first use that it meets of a holder is its last.
  void countWithin(Block *block, Holders live) {
    SmallVector<Operation *> ops(llvm::make_pointer_range(*block));
    Operation *terminator = ops.back();
    OpBuilder builder(terminator);
    for (Value passed : terminator->getOperands()) {
      if (countedBaseOf(passed)) {
        RetainOp::create(builder, terminator->getLoc(), passed);
        ++numCounts;
      }
    }

    auto releaseIfDead = [&](Value holder) {
      if (holder && live.insert(holder))
        release(builder, holder);
    };
    auto releaseUnused = [&](ValueRange defined) {
      for (Value value : defined)
        if (holdsReference(value))
          releaseIfDead(value);
    };
    for (Operation *op : llvm::reverse(ops)) {
      if (op != terminator)
        builder.setInsertionPointAfter(op);
      releaseUnused(op->getResults());
      for (Value operand : op->getOperands())
        releaseIfDead(holderOf(operand));
    }
    builder.setInsertionPointToStart(block);
    releaseUnused(block->getArguments());
  }

  /// Releases what only the branch's other side needs.
  void releaseOnEdge(BlockOperand &edge, const Holders &liveOut,
                     const Holders &liveIn) {
    Block *next = edge.get();
    auto dying = llvm::filter_to_vector(
        liveOut, [&](Value holder) { return !liveIn.contains(holder); });
    if (dying.empty())
      return;
    OpBuilder builder = OpBuilder::atBlockBegin(next);
    if (!next->hasOneUse()) {
      edge.set(builder.createBlock(next));
      builder.setInsertionPoint(BranchOp::create(
          builder, edge.getOwner()->getLoc(), ValueRange(), next));
    }
    for (Value holder : dying)
      release(builder, holder);
  }
};

} // namespace
