// Thread primitives, in terms of the platform's.

#include "Lowering.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace kjit;
using namespace kjit::lowering;

/// A shuffle moves 32 bits, so a wider value takes two.
static Value shuffleWords(Emitter &e, Value value,
                          llvm::function_ref<Value(Value)> shuffle) {
  Value bits = e.bitsOf(value);
  Type type = bits.getType();
  auto move = [&](Value part) {
    return e.resize(shuffle(e.resize(part, e.getI32Type())), type);
  };
  Value moved = move(bits);
  if (type.isInteger(64)) {
    Value high = move(LLVM::LShrOp::create(e, bits, e.i64(32)));
    moved =
        LLVM::OrOp::create(e, moved, LLVM::ShlOp::create(e, high, e.i64(32)));
  }
  return e.bitcast(moved, value.getType());
}

bool Lowering::lowerThread(Operation *op) {
  bool known = true;
  auto give = [&](Value result) { parts[op->getResult(0)] = {result}; };
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](kj::PositionOp position) {
        give(platform->position(position.getCoordinate(), position.getAxis()));
      })
      .Case([&](kj::LaneOp) { give(platform->lane()); })
      .Case([&](kj::BarrierOp) { platform->barrier(); })
      .Case([&](kj::BarrierTallyOp barrier) {
        give(
            platform->tally(barrier.getKind(), scalar(barrier.getPredicate())));
      })
      .Case([&](kj::FenceOp fence) { platform->fence(fence.getScope()); })
      .Case([&](kj::SyncWarpOp sync) {
        platform->syncWarp(scalar(sync.getMask()));
      })
      .Case([&](kj::ShuffleOp shuffle) {
        give(shuffleWords(e, scalar(shuffle.getValue()), [&](Value word) {
          return platform->shuffle(shuffle.getKind(), scalar(shuffle.getMask()),
                                   word, scalar(shuffle.getLane()));
        }));
      })
      .Case([&](kj::VoteOp vote) {
        give(platform->vote(vote.getKind(), scalar(vote.getMask()),
                            scalar(vote.getPredicate())));
      })
      .Default([&](Operation *) { known = false; });
  return known;
}
