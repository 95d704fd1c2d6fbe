// Gives a real thread a tile of the launch's threads, which share the loads of
// a loop, as the results of a matrix product do.
//
// Each load of the loop must be the same along the tile's rows, or along its
// columns. The kernel is cut in three. Each member runs up to the loop, or to
// its end if it never comes there. Then the block runs the loop for all its
// members in step, and those that had come run the rest. The loop writes
// nothing, and each member's own work keeps its order, so this is one of the
// orders in which a GPU may run the threads.

#include "../Loops/Edits.h"
#include "../Loops/Sizes.h"
#include "../Threads/Reshape.h"
#include "TiledLoop.h"
#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Transforms/Passes.h"
#include "kjit/Dialect/Transforms/Remarks.h"
#include "kjit/Support/Text.h"

#include "mlir/IR/RegionGraphTraits.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/PostOrderIterator.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_TILERESULTS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

/// The most instructions of all the members' copies of one part.
static constexpr uint64_t maxUnrolled = 1200;

namespace {

/// A loop over the members, in which each runs a part of the kernel.
class MemberLoop {
public:
  /// Ends the builder's block with the loop, and leaves the builder in its
  /// body.
  MemberLoop(ScalarBuilder &b, const TilePlan &plan, const Reshaping &reshaping,
             Block *done)
      : b(b), count(int64_t(plan.shape.tile[0]) * plan.shape.tile[1]) {
    Value zero = b.constant(Scalar::ofInteger(dtype::int32, 0));
    loop = startLoop(b, zero, b.like(zero, count), b.like(zero, 1),
                     Overflow::never, {}, done);
    Place split =
        placeAt(b, loop.getCounter(), b.like(zero, plan.shape.tile[0]), {});
    member = {split.thread, split.block};
    thread = reshaping.threadAt(b, {member[0], member[1], Value()});
    OpBuilder::InsertionGuard guard(b);
    next = b.createBlock(&loop.getBody(), loop.getBody().end());
    ContinueOp::create(b, ValueRange());
  }

  /// Leaves the builder in a block that runs only if the condition holds.
  void require(Value condition, Block *otherwise = nullptr) {
    Block *before = b.getInsertionBlock();
    Block *then = startBlock(b, next);
    b.setInsertionPointToEnd(before);
    CondBranchOp::create(b, condition, then, otherwise ? otherwise : next);
    b.setInsertionPointToEnd(then);
  }

  /// Ends the builder's block with a jump to a copy of the code from `first`
  /// on. `last` is not copied, and `onLast` writes what comes in its place.
  void copyFrom(Block *first, ValueRange values, IRMapping &copies,
                Operation *last = nullptr, function_ref<void()> onLast = {}) {
    SmallVector<Block *> blocks = reachedFrom(first, last);
    Block *before = b.getInsertionBlock();
    for (Block *block : blocks) {
      copies.map(block, startBlock(b, next,
                                   block->isEntryBlock()
                                       ? TypeRange()
                                       : TypeRange(block->getArguments())));
      copies.map(block->getArguments(), b.getInsertionBlock()->getArguments());
    }
    b.setInsertionPointToEnd(before);
    BranchOp::create(b, values, copies.lookup(first));
    for (Block *block : blocks) {
      b.setInsertionPointToEnd(copies.lookup(block));
      for (Operation &op : *block) {
        if (&op == last) {
          onLast();
          BranchOp::create(b, ValueRange(), next);
        } else {
          copy(&op, copies);
        }
      }
    }
    AllPlaceReads(loop).replace(thread.places);
  }

  /// Once what the copy does not use is gone.
  void chooseUnrolling() {
    loop.setUnroll(sizeOf(loop) * count <= maxUnrolled ? Unrolling::fully
                                                       : Unrolling::never);
  }

  /// Each after those that dominate it, and none by way of `last`.
  static SmallVector<Block *> reachedFrom(Block *first, Operation *last) {
    SmallPtrSet<Block *, 16> seen;
    if (last)
      seen.insert(last->getSuccessor(0));
    SmallVector<Block *> blocks;
    for (Block *block : llvm::post_order_ext(first, seen))
      blocks.push_back(block);
    std::ranges::reverse(blocks);
    return blocks;
  }

  Member member;
  Reshaping::Thread thread;

private:
  /// A member's end, or its failure, leaves the real thread to go on.
  void copy(Operation *op, IRMapping &copies) {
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

  template <typename ErrorOp>
  void fail(ErrorOp error, const IRMapping &copies) {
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

  ScalarBuilder &b;
  int64_t count;
  ForOp loop;
  Block *next;
};

} // namespace

/// Gives the member again what the code after the loop uses from before it.
static void resume(ScalarBuilder &b, const TilePlan &plan, Member member,
                   Handover &handover, IRMapping &copies) {
  SmallVector<Block *> blocks =
      MemberLoop::reachedFrom(ForOp(plan.loop).getDone(), nullptr);
  SmallPtrSet<Block *, 16> later(llvm::from_range, blocks);
  auto restore = [&](auto &self, Value value) -> void {
    if (copies.contains(value) ||
        later.contains(plan.loop->getParentRegion()->findAncestorBlockInRegion(
            *value.getParentBlock())))
      return;
    Operation *op = value.getDefiningOp();
    if (!isComputation(op))
      return copies.map(value, handover.restore(b, value, member));
    for (Value used : op->getOperands())
      self(self, used);
    b.clone(*op, copies);
  };
  for (Block *block : blocks)
    block->walk([&](Operation *op) {
      for (Value used : op->getOperands())
        restore(restore, used);
    });
}

/// The plan is of `plain`, a copy of the kernel.
static void rebuild(FuncOp kernel, FuncOp plain, const TilePlan &plan) {
  Region &body = kernel.getBody();
  body.dropAllReferences();
  while (!body.hasOneBlock())
    body.back().erase();
  body.front().clear();
  IRMapping parameters;
  parameters.map(plain.getArguments(), kernel.getArguments());
  IRMapping atEntry = parameters;

  ScalarBuilder b(plan.loop->getLoc(), kernel.getContext());
  auto addBlock = [&] { return &body.emplaceBlock(); };
  b.setInsertionPointToEnd(&body.front());
  Reshaping reshaping(b, kernel, plan.shape);
  Block *start = addBlock();
  Handover handover(plan, BranchOp::create(b, ValueRange(), start), atEntry);
  b.setInsertionPointToEnd(start);
  SmallVector<Stage, 2> stages;
  for (size_t number : llvm::seq(plan.streams.size()))
    stages.emplace_back(
        b, plan, number,
        Member{reshaping.realThread(0), reshaping.realThread(1)}, handover);
  BarrierOp::create(b);
  Block *before = b.getInsertionBlock();

  Block *arrived = addBlock();
  Block *loop = addBlock();
  Block *end = addBlock();
  b.setInsertionPointToEnd(arrived);
  for (Stage &stage : stages)
    stage.publish(b);
  Value any = BarrierTallyOp::create(
      b, Tally::any, anyHasReached(b, plan, handover.hasReached));
  CondBranchOp::create(b, b.compare(Comparison::Ne, any, b.like(any, 0)), loop,
                       end);
  b.setInsertionPointToEnd(end);
  ReturnOp::create(b, ValueRange());

  b.setInsertionPointToEnd(loop);
  for (Stage &stage : stages)
    stage.learn(b);
  emitTiledLoop(b, plan, stages, handover);

  MemberLoop rest(b, plan, reshaping, end);
  rest.require(handover.hasReached.load(b, rest.member));
  IRMapping copies = parameters;
  resume(b, plan, rest.member, handover, copies);
  auto results =
      llvm::map_to_vector(handover.results, [&](const PerMember &result) {
        return result.load(b, rest.member);
      });
  rest.copyFrom(ForOp(plan.loop).getDone(), results, copies);

  // Only now is it known what the members must save.
  b.setInsertionPointToEnd(before);
  MemberLoop first(b, plan, reshaping, arrived);
  first.require(first.thread.isInLaunch);
  copies = parameters;
  first.copyFrom(&plain.front(), {}, copies, plan.loop,
                 [&] { handover.save(b, first.member, copies); });

  reshaping.finish();
  first.chooseUnrolling();
  rest.chooseUnrolling();
}

namespace {

struct TileResults : kj::impl::TileResultsBase<TileResults> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    FuncOp kernel = onlyKernelOf(module);
    if (!kernel || !mayHaveTile(kernel))
      return;
    OwningOpRef<FuncOp> plain = kernel.clone();
    SymbolTable(module).insert(*plain);
    std::optional<TilePlan> plan = planTile(*plain);
    if (!plan)
      return;
    kj::remark(
        plan->loop.getLoc(), "results-tiled"_diag,
        concat("one real thread runs this loop for ",
               unsigned(plan->shape.tile[0]), " by ",
               unsigned(plan->shape.tile[1]),
               " of the launch's, and its block loads their operands once, "
               "into shared memory"));
    rebuild(kernel, *plain, *plan);
    noteApplied(kernel, Optimisation::TileResults);
    ++numTiled;
  }
};

} // namespace
