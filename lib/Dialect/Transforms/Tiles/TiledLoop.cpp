// The block takes the rounds a chunk at a time. It loads the next chunk into
// registers while it computes this one from shared memory. A member that has
// not come to the loop computes too, on numbers that nothing will use.

#include "TiledLoop.h"

#include "../Loops/Edits.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;
using enum BinaryKind;

namespace {

class LoopEmitter {
public:
  LoopEmitter(ScalarBuilder &b, const TilePlan &plan, ArrayRef<Stage> stages,
              Handover &handover)
      : b(b), plan(plan), original(plan.loop), stages(stages),
        handover(handover), start(handover.atEntry(original.getStart())),
        stop(handover.atEntry(original.getStop())) {}

  void run() {
    hasWork = anyHasReached(b, plan, handover.hasReached);
    SmallVector<Value> initial;
    forEachCarried([&](size_t index, std::array<unsigned, 2> place) {
      initial.push_back(handover.restore(b, original.getInitial()[index],
                                         memberAt(b, place)));
    });
    size_t count = initial.size();
    Value zero = b.constant(Scalar::ofInteger(dtype::int32, 0));
    fetch(zero, b.binary(Sub, roundsLeft(start), b.like(zero, 1)), initial);

    Block *done = blockAfter(ValueRange(initial).getTypes());
    ForOp chunks = startLoop(b, start, stop, b.like(start, TilePlan::depth),
                             Overflow::saturates, initial, done);
    chunks.setUnroll(Unrolling::never);
    ContinueOp::create(b, emitChunk(chunks.getCounter(),
                                    chunks.getCarried().take_front(count),
                                    chunks.getCarried().drop_front(count)));

    b.setInsertionPointToEnd(done);
    ValueRange last = done->getArguments();
    forEachCarried([&](size_t index, std::array<unsigned, 2> place) {
      handover.results[index].store(b, memberAt(b, place), last.front());
      last = last.drop_front();
    });
  }

private:
  void forEachCarried(
      function_ref<void(size_t, std::array<unsigned, 2>)> visit) const {
    for (auto [index, result] : llvm::enumerate(handover.results))
      for (std::array place : distinctMembers(plan, result.sides))
        visit(index, place);
  }

  /// A new block, to which the builder does not move.
  Block *blockAfter(TypeRange types) {
    OpBuilder::InsertionGuard guard(b);
    Region *region = b.getInsertionBlock()->getParent();
    return b.createBlock(region, region->end(), types,
                         SmallVector<mlir::Location>(types.size(), b.getLoc()));
  }

  /// From a chunk's start, as an `si32`, but at most two chunks'.
  Value roundsLeft(Value chunk) {
    ScalarType type = scalarTypeOf(chunk.getType());
    type.kind = ScalarType::Kind::Unsigned;
    Value left = b.cast(b.binary(Sub, stop, chunk), type);
    return b.exactCast(b.binary(Min, left, b.like(left, 2 * TilePlan::depth)),
                       dtype::int32);
  }

  void fetch(Value first, Value last, SmallVectorImpl<Value> &values) {
    for (const Stage &stage : stages)
      values.append(stage.fetch(b, first, last));
  }

  SmallVector<Value> emitChunk(Value chunk, ValueRange carried,
                               ValueRange fetched) {
    for (const Stage &stage : stages)
      stage.stage(b, fetched);
    BarrierOp::create(b);
    Value first = b.cast(b.binary(Sub, chunk, start), dtype::int32);
    Value left = roundsLeft(chunk);
    Value depth = b.like(left, TilePlan::depth);
    SmallVector<Value> next;
    fetch(b.binary(Add, first, depth),
          b.binary(Add, first, b.binary(Sub, left, b.like(left, 1))), next);

    Block *done = blockAfter(carried.getTypes());
    // A load that is not staged is safe only for a member that has come.
    Value zero = b.like(left, 0);
    Value rounds = b.select(hasWork, b.binary(Min, left, depth), zero);
    ForOp loop = startLoop(b, zero, rounds, b.like(zero, 1), Overflow::never,
                           carried, done);
    ContinueOp::create(
        b, emitRound(chunk, first, loop.getCounter(), loop.getCarried()));

    b.setInsertionPointToEnd(done);
    BarrierOp::create(b);
    next.insert(next.begin(), done->args_begin(), done->args_end());
    return next;
  }

  /// Each value is computed once for the members that share it.
  SmallVector<Value> emitRound(Value chunk, Value first, Value step,
                               ValueRange carried) {
    copies.clear();
    counter =
        b.binary(Add, chunk, b.exactCast(step, scalarTypeOf(chunk.getType())),
                 /*exact=*/true);
    forEachCarried([&](size_t index, std::array<unsigned, 2> place) {
      copyOf(original.getCarried()[index], place) = carried.front();
      carried = carried.drop_front();
    });
    for (auto [stream, stage] : llvm::zip(plan.streams, stages))
      for (std::array place : distinctMembers(plan, stream.sides))
        copyOf(LoadOp(stream.load), place) =
            stage.read(b, memberAt(b, place), first, step);
    for (Operation *op : plan.round)
      for (std::array place :
           distinctMembers(plan, plan.sidesOf(op->getResult(0)))) {
        IRMapping own;
        for (Value used : op->getOperands())
          own.map(used, valueOf(used, place));
        for (auto [result, copy] :
             llvm::zip(op->getResults(), speculate(b, op, own)->getResults()))
          copyOf(result, place) = copy;
      }
    SmallVector<Value> next;
    forEachCarried([&](size_t index, std::array<unsigned, 2> place) {
      next.push_back(valueOf(original.getContinue()->getOperand(index), place));
    });
    return next;
  }

  Value &copyOf(Value value, std::array<unsigned, 2> place) {
    Sides sides = plan.sidesOf(value);
    return copies[{value, sides.x * place[0], sides.y * place[1]}];
  }

  Value valueOf(Value value, std::array<unsigned, 2> place) {
    if (value == original.getCounter())
      return counter;
    if (!copyOf(value, place))
      copyOf(value, place) = handover.restore(b, value, memberAt(b, place));
    return copyOf(value, place);
  }

  ScalarBuilder &b;
  const TilePlan &plan;
  ForOp original;
  ArrayRef<Stage> stages;
  Handover &handover;
  Value start;
  Value stop;
  Value hasWork;
  /// Of the round that is being emitted.
  Value counter;
  DenseMap<std::tuple<Value, unsigned, unsigned>, Value> copies;
};

} // namespace

void kj::emitTiledLoop(ScalarBuilder &b, const TilePlan &plan,
                       ArrayRef<Stage> stages, Handover &handover) {
  LoopEmitter(b, plan, stages, handover).run();
}
