#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/IR/ScalarBuilder.h"
#include "kjit/Dialect/Transforms/Passes.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_EXPANDINDICES
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

using enum BinaryKind;

static Value wrap(ScalarBuilder &b, Value index, Value extent) {
  Value isNegative = b.compare(Comparison::Lt, index, b.index(0));
  return b.select(isNegative, b.binary(Add, index, extent), index);
}

/// A value as another one and a constant, whose sum wraps to it.
static std::pair<Value, uint64_t> splitOffset(Value value) {
  uint64_t offset = 0;
  while (isa_and_present<AddOp, SubOp>(value.getDefiningOp())) {
    auto op = value.getDefiningOp<BinaryOp>();
    std::optional<Scalar> term = constantOf(op.getRhs());
    if (!term)
      break;
    offset += isa<AddOp>(op) ? term->asUnsigned() : -term->asUnsigned();
    value = op.getLhs();
  }
  return {value, offset};
}

/// `a[i : i + 9]` has at most nine elements, however its bounds wrap and clamp.
/// Ranges cannot see that, and it lets a copy of the window stay off the heap.
static Value limitedToWindow(ScalarBuilder &b, SliceIndicesOp op, Value count) {
  if (!op.getStart() || !op.getStop())
    return count;
  auto [start, before] = splitOffset(op.getStart());
  auto [stop, after] = splitOffset(op.getStop());
  auto width = int64_t(after - before);
  return start == stop && width >= 0 ? b.binary(Min, count, b.index(width))
                                     : count;
}

/// Written with `min` and `max` rather than branches, so that ranges can
/// remove each clamp on its own.
static SmallVector<Value, 2> resolveSlice(ScalarBuilder &b, SliceIndicesOp op) {
  Value zero = b.index(0);
  Value one = b.index(1);
  Value extent = op.getExtent();
  Value backward = b.compare(Comparison::Lt, op.getStep(), zero);
  Value lowest = b.select(backward, b.index(-1), zero);
  Value highest = b.binary(Add, extent, lowest);
  auto bound = [&](Value given, Value backwardEnd, Value forwardEnd) {
    if (!given)
      return b.select(backward, backwardEnd, forwardEnd);
    return b.binary(Min, b.binary(Max, wrap(b, given, extent), lowest),
                    highest);
  };
  Value first = bound(op.getStart(), highest, lowest);
  Value end = bound(op.getStop(), lowest, highest);

  Value ahead = b.binary(Sub, end, first);
  Value behind = b.binary(Sub, first, end);
  Value distance = b.binary(Max, b.select(backward, behind, ahead), zero);
  std::optional<Scalar> known = constantOf(op.getStep());
  if (known && known->asSigned() == 1)
    return {first, limitedToWindow(b, op, distance)};
  if (known && known->asSigned() == -1)
    return {first, distance};

  // The lowest integer has no negation, and takes as many as the next does.
  Value step = b.binary(Max, op.getStep(), b.index(INT64_MIN + 1));
  Value size =
      b.binary(Max, b.binary(Max, step, b.binary(Sub, zero, step)), one);
  Value further = b.binary(FloorDiv, b.binary(Sub, distance, one), size);
  return {first, b.binary(Add, further, one)};
}

namespace {

struct ExpandIndices : kj::impl::ExpandIndicesBase<ExpandIndices> {
  void runOnOperation() override {
    for (WrapIndexOp op : collect<WrapIndexOp>(getOperation())) {
      ScalarBuilder builder(op);
      op.replaceAllUsesWith(wrap(builder, op.getIndex(), op.getExtent()));
      op.erase();
    }
    for (BroadcastIndexOp op : collect<BroadcastIndexOp>(getOperation())) {
      ScalarBuilder b(op);
      Value fits = b.compare(Comparison::Eq, op.getExtent(), op.getFull());
      op.replaceAllUsesWith(b.select(fits, op.getIndex(), b.index(0)));
      op.erase();
    }
    for (SliceIndicesOp op : collect<SliceIndicesOp>(getOperation())) {
      ScalarBuilder builder(op);
      op->replaceAllUsesWith(resolveSlice(builder, op));
      op.erase();
    }
  }
};

} // namespace
