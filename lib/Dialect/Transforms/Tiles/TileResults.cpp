// Gives a real thread a tile of the launch's threads, which share the loads of
// a loop, as the results of a matrix product do.
//
// Each load of the loop must be the same along the tile's rows, or along its
// columns. The kernel is cut in three. Each member runs up to the loop, or to
// its end if it never comes there. Then the block runs the loop for all its
// members in step, and those that had come run the rest. The loop writes
// nothing, and each member's own work keeps its order, so this is one of the
// orders in which a GPU may run the threads.

#include "MemberLoop.h"
#include "TiledLoop.h"
#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Transforms/Passes.h"
#include "kjit/Dialect/Transforms/Remarks.h"
#include "kjit/Support/Text.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_TILERESULTS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

/// Gives the member again what the code after the loop uses from before it.
static void resume(ScalarBuilder &b, const TilePlan &plan, Member member,
                   Handover &handover, IRMapping &copies) {
  SmallVector<Block *> blocks = reachedFrom(ForOp(plan.loop).getDone());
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

  LoopBuilder b(plan.loop->getLoc(), kernel.getContext());
  auto addBlock = [&] { return &body.emplaceBlock(); };
  b.setInsertionPointToEnd(&body.front());
  Reshaping reshaping(b, kernel, plan.shape);
  Block *start = addBlock();
  Block *end = addBlock();
  Handover handover(plan, BranchOp::create(b, ValueRange(), start), atEntry);
  IRMapping copies;
  auto runFirstPart = [&](Block *done, ArrayRef<Block *> avoided) {
    MemberLoop part(b, plan, reshaping, done);
    part.require(part.thread.isInLaunch);
    copies = parameters;
    part.copyFrom(&plain.front(), {}, copies, avoided,
                  [&] { handover.save(b, part.member, copies); });
    return part;
  };
  CondBranchOp entrance = plan.entrance;

  // A copy for the launches in which the loop has no round keeps the other
  // short.
  b.setInsertionPointToEnd(start);
  Block *tiled = addBlock();
  Block *untiled = addBlock();
  CondBranchOp::create(b, handover.atEntry(entrance.getCondition()), tiled,
                       untiled);
  b.setInsertionPointToEnd(untiled);
  runFirstPart(end, entrance.getTrueDest());

  b.setInsertionPointToEnd(tiled);
  SmallVector<Stage, 2> stages;
  for (size_t number : llvm::seq(plan.streams.size()))
    stages.emplace_back(
        b, plan, number,
        Member{reshaping.realThread(0), reshaping.realThread(1)}, handover);
  BarrierOp::create(b);
  Block *before = b.getInsertionBlock();

  Block *arrived = addBlock();
  Block *loop = addBlock();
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
  copies = parameters;
  resume(b, plan, rest.member, handover, copies);
  auto results =
      llvm::map_to_vector(handover.results, [&](const PerMember &result) {
        return result.load(b, rest.member);
      });
  rest.copyFrom(ForOp(plan.loop).getDone(), results, copies);

  // Only now is it known what the members must save.
  b.setInsertionPointToEnd(before);
  MemberLoop first = runFirstPart(
      arrived, {entrance.getFalseDest(), ForOp(plan.loop).getDone()});

  reshaping.finish();
  first.unrollIfShort();
  rest.unrollIfShort();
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
