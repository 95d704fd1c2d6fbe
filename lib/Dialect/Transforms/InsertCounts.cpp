#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Analysis/Ownership.h"
#include "kjit/Dialect/Transforms/Passes.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_INSERTCOUNTS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

using Holders = llvm::SmallSetVector<Value, 4>;

/// The value whose reference keeps `value` alive, if this function holds it.
static Value holderOf(Value value) {
  Value base = countedBaseOf(value);
  return base && holdsReference(base) ? base : Value();
}

/// The holders that are live at the start of each block, found by walking back
/// from each use to the definition.
static DenseMap<Block *, Holders> findLiveIn(ArrayRef<Block *> blocks) {
  DenseMap<Block *, Holders> liveIn;
  auto markUse = [&](Value holder, Block *where) {
    SmallVector<Block *> pending{where};
    while (!pending.empty()) {
      Block *block = pending.pop_back_val();
      if (block != holder.getParentBlock() && liveIn[block].insert(holder))
        llvm::append_range(pending, block->getPredecessors());
    }
  };
  for (Block *block : blocks)
    for (Operation &op : *block)
      for (Value operand : op.getOperands())
        if (Value holder = holderOf(operand))
          markUse(holder, block);
  return liveIn;
}

namespace {

struct InsertCounts : kj::impl::InsertCountsBase<InsertCounts> {
  void runOnOperation() override {
    SmallVector<Block *> blocks = reversePostOrder(getOperation());
    liveIn = findLiveIn(blocks);
    SmallVector<Holders> liveOut;
    for (Block *block : blocks) {
      Holders &live = liveOut.emplace_back();
      for (Block *next : block->getSuccessors())
        live.insert_range(liveIn[next]);
      countWithin(block, live);
    }
    for (auto [block, live] : llvm::zip_equal(blocks, liveOut))
      for (BlockOperand &edge : block->getTerminator()->getBlockOperands())
        releaseOnEdge(edge, live);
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
  void releaseOnEdge(BlockOperand &edge, const Holders &liveOut) {
    Block *next = edge.get();
    auto dying = llvm::filter_to_vector(
        liveOut, [&](Value holder) { return !liveIn[next].contains(holder); });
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

  DenseMap<Block *, Holders> liveIn;
};

} // namespace
