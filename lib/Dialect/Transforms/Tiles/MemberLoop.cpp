#include "MemberLoop.h"

#include "../Loops/Edits.h"
#include "../Loops/Sizes.h"

#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

/// The most instructions of all the members' copies of one part.
static constexpr uint64_t maxUnrolled = 1200;

SmallVector<Block *> kj::reachedFrom(Block *first, ArrayRef<Block *> avoided) {
  SmallPtrSet<Block *, 16> seen(llvm::from_range, avoided);
  SmallVector<Block *> blocks;
  for (Block *block : llvm::post_order_ext(first, seen))
    blocks.push_back(block);
  std::ranges::reverse(blocks);
  return blocks;
}

MemberLoop::MemberLoop(ScalarBuilder &b, const TilePlan &plan,
                       const Reshaping &reshaping, Block *done)
    : b(b), count(int64_t(plan.shape.tile[0]) * plan.shape.tile[1]) {
  Value zero = b.constant(Scalar::ofInteger(dtype::int32, 0));
  loop = startLoop(b, zero, b.like(zero, count), b.like(zero, 1),
                   Overflow::never, {}, done);
  loop.setUnroll(Unrolling::never);
  Place split =
      placeAt(b, loop.getCounter(), b.like(zero, plan.shape.tile[0]), {});
  member = {split.thread, split.block};
  thread = reshaping.threadAt(b, {member[0], member[1], Value()});
  OpBuilder::InsertionGuard guard(b);
  next = b.createBlock(&loop.getBody(), loop.getBody().end());
  ContinueOp::create(b, ValueRange());
}

void MemberLoop::require(Value condition, Block *otherwise) {
  Block *before = b.getInsertionBlock();
  Block *then = startBlock(b, next);
  b.setInsertionPointToEnd(before);
  CondBranchOp::create(b, condition, then, otherwise ? otherwise : next);
  b.setInsertionPointToEnd(then);
}

template <typename ErrorOp>
void MemberLoop::fail(ErrorOp error, const IRMapping &copies) {
  auto kernel = loop->getParentOfType<FuncOp>();
  Value place = launchPlaceOf(kernel);
  if (!place) {
    ScalarBuilder first(&kernel.front().front());
    place = addLaunchPlace(first);
  }
  storeLaunchPlace(b, place, thread.places);
  ReportOp::create(b, error.getLoc(), error.getException(), error.getText(),
                   llvm::map_to_vector(error.getValues(), [&](Value value) {
                     return copies.lookup(value);
                   }));
  BranchOp::create(b, ValueRange(), next);
}

/// A member's end, or its failure, leaves the real thread to go on.
void MemberLoop::copy(Operation *op, IRMapping &copies) {
  if (isa<ReturnOp>(op)) {
    BranchOp::create(b, ValueRange(), next);
  } else if (auto raise = dyn_cast<RaiseOp>(op)) {
    fail(raise, copies);
  } else if (auto check = dyn_cast<CheckOp>(op)) {
    Block *before = b.getInsertionBlock();
    Block *failed = startBlock(b, next);
    fail(check, copies);
    b.setInsertionPointToEnd(before);
    require(copies.lookup(check.getCondition()), failed);
  } else {
    b.clone(*op, copies);
  }
}

void MemberLoop::copyFrom(Block *first, ValueRange values, IRMapping &copies,
                          ArrayRef<Block *> avoided,
                          function_ref<void()> onLoop) {
  SmallVector<Block *> blocks = reachedFrom(first, avoided);
  Block *before = b.getInsertionBlock();
  for (Block *block : blocks) {
    ValueRange taken = block->isEntryBlock()
                           ? ValueRange()
                           : ValueRange(block->getArguments());
    copies.map(block, startBlock(b, next, taken.getTypes()));
    copies.map(taken, b.getInsertionBlock()->getArguments());
  }
  b.setInsertionPointToEnd(before);
  BranchOp::create(b, values, copies.lookup(first));
  for (Block *block : blocks) {
    b.setInsertionPointToEnd(copies.lookup(block));
    for (Operation &op : block->without_terminator())
      copy(&op, copies);
    Operation *end = block->getTerminator();
    auto open =
        llvm::filter_to_vector<2>(end->getSuccessors(), [&](Block *dest) {
          return copies.contains(dest);
        });
    if (open.size() == end->getNumSuccessors()) {
      copy(end, copies);
      continue;
    }
    if (open.empty())
      onLoop();
    BranchOp::create(b, ValueRange(),
                     open.empty() ? next : copies.lookup(open.front()));
  }
  AllPlaceReads(loop).replace(thread.places);
}

void MemberLoop::unrollIfShort() {
  if (sizeOf(loop) * count <= maxUnrolled)
    loop.setUnroll(Unrolling::fully);
}
