#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Analysis/Ranges.h"
#include "kjit/Dialect/IR/ScalarBuilder.h"
#include "kjit/Dialect/Transforms/Passes.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_APPLYRANGES
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

namespace {

/// What the ranges say of one operation. It is read before the IR changes,
/// since the analysis does not follow changes.
struct Evidence {
  Operation *op;
  Interval result;
  Interval beforeWrapping;
  /// Empty for an operand that is not an integer.
  SmallVector<Interval, 3> operands;
  /// It is `uint64(i) < n`, where both fit 32 bits with their signs.
  bool isNarrowCheck = false;
};

} // namespace

static ScalarType typeOf(Value value) { return scalarTypeOf(value.getType()); }

static bool canNarrow(Value value, ArrayRef<Interval> intervals) {
  return value.getType().isSignedInteger(64) &&
         llvm::all_of(intervals, [](Interval interval) {
           return !interval.isEmpty() && interval.fits(dtype::int32);
         });
}

/// The value of the operation, if the ranges alone tell it.
static Value decide(ScalarBuilder &builder, const Evidence &known) {
  Operation *op = known.op;
  if (known.result.isSingle())
    return builder.constant(
        Scalar::ofInteger(typeOf(op->getResult(0)), int64_t(known.result.low)));
  if (!isa<MinOp, MaxOp, ModOp>(op))
    return {};
  Interval lhs = known.operands[0];
  Interval rhs = known.operands[1];
  if (isa<ModOp>(op))
    return lhs.isWithin({0, rhs.low - 1}) ? op->getOperand(0) : Value();
  if (lhs.high <= rhs.low)
    return op->getOperand(isa<MinOp>(op) ? 0 : 1);
  if (rhs.high <= lhs.low)
    return op->getOperand(isa<MinOp>(op) ? 1 : 0);
  return {};
}

/// The same arithmetic in the cheapest type that holds its operands and its
/// result: 32 bits, and unsigned for a division that needs no sign correction.
static Value cheapen(ScalarBuilder &builder, BinaryOp op,
                     const Evidence &known) {
  ScalarType type = typeOf(op.getLhs());
  Interval lhs = known.operands[0];
  Interval rhs = known.operands[1];
  if (type.isBool() || !known.beforeWrapping.fits(type))
    return {};

  ScalarType cheapest = type;
  // A shift depends on the width once its count passes it.
  bool dependsOnWidth = isa<ShlOp, ShrOp>(op) && !rhs.isWithin({0, 31});
  if (!dependsOnWidth &&
      canNarrow(op.getLhs(), {lhs, rhs, known.beforeWrapping}))
    cheapest = dtype::int32;
  if (isa<FloorDivOp, ModOp>(op) && lhs.low >= 0 && rhs.low >= 0)
    cheapest.kind = ScalarType::Kind::Unsigned;

  BinaryKind kind = isa<SaturatingAddOp>(op) ? BinaryKind::Add : op.getKind();
  Value left = builder.exactCast(op.getLhs(), cheapest);
  Value right = builder.exactCast(op.getRhs(), cheapest);
  return builder.exactCast(builder.binary(kind, left, right, /*exact=*/true),
                           type);
}

static Value narrow(ScalarBuilder &builder, const Evidence &known) {
  Operation *op = known.op;
  auto narrowOperand = [&](unsigned index) {
    return known.operands[index].fits(dtype::int32)
               ? builder.exactCast(op->getOperand(index), dtype::int32)
               : builder.cast(op->getOperand(index), dtype::int32);
  };
  if (auto cast = dyn_cast<CastOp>(op);
      cast && !cast.getExact() && typeOf(cast).isInteger() &&
      typeOf(cast.getInput()).isInteger() && !known.operands[0].isEmpty() &&
      known.operands[0].fits(typeOf(cast)) &&
      !holdsEvery(typeOf(cast), typeOf(cast.getInput())))
    return builder.exactCast(cast.getInput(), typeOf(cast));
  if (auto binary = dyn_cast<BinaryOp>(op))
    return cheapen(builder, binary, known);
  if (auto compare = dyn_cast<CmpOp>(op);
      compare && canNarrow(compare.getLhs(), known.operands)) {
    Value lhs = narrowOperand(0);
    return builder.compare(compare.getComparison(), lhs, narrowOperand(1));
  }
  if (auto compare = dyn_cast<CmpOp>(op); compare && known.isNarrowCheck) {
    auto word = [&](Value wide) { return builder.cast(wide, dtype::uint32); };
    Value position = word(compare.getLhs());
    return builder.compare(Comparison::Lt, position, word(compare.getRhs()));
  }
  if (auto select = dyn_cast<SelectOp>(op);
      select && canNarrow(select, known.result)) {
    Value ifTrue = narrowOperand(1);
    return builder.cast(
        builder.select(select.getCondition(), ifTrue, narrowOperand(2)),
        dtype::int64);
  }
  return {};
}

static void narrow(BlockArgument argument) {
  Block *block = argument.getOwner();
  ScalarBuilder builder(&block->front());
  argument.setType(toMLIRType(builder.getContext(), dtype::int32));
  Value wide = builder.cast(argument, dtype::int64);
  argument.replaceAllUsesExcept(wide, wide.getDefiningOp());
  for (OpOperand *passed : sourcesOf(argument))
    passed->set(ScalarBuilder(passed->getOwner())
                    .exactCast(passed->get(), dtype::int32));
}

static std::optional<Evidence> gatherEvidence(const Ranges &ranges,
                                              Operation *op) {
  if (!isa<BinaryOp, CmpOp, SelectOp, CastOp, PositionOp>(op) ||
      ranges.of(op->getResult(0)).isEmpty())
    return std::nullopt;
  Evidence known{op, ranges.of(op->getResult(0))};
  for (Value operand : op->getOperands())
    known.operands.push_back(ranges.at(operand, op->getBlock()));
  if (auto compare = dyn_cast<CmpOp>(op);
      compare && compare.getComparison() == Comparison::Lt &&
      typeOf(compare.getLhs()) == dtype::uint64)
    if (auto cast = compare.getLhs().getDefiningOp<CastOp>();
        cast && typeOf(cast.getInput()).isSigned())
      known.isNarrowCheck =
          known.operands[1].isWithin({0, INT32_MAX}) &&
          !known.operands[1].isEmpty() &&
          ranges.at(cast.getInput(), op->getBlock()).fits(dtype::int32);
  if (auto binary = dyn_cast<BinaryOp>(op)) {
    known.beforeWrapping = ranges.beforeWrapping(binary);
    if (known.beforeWrapping.isEmpty())
      return std::nullopt;
  }
  return known;
}

namespace {

struct ApplyRanges : kj::impl::ApplyRangesBase<ApplyRanges> {
  void runOnOperation() override {
    std::vector<Evidence> evidence;
    SmallVector<BlockArgument> arguments;
    Ranges ranges(getOperation());
    for (Block *block : blocksInOrder(getOperation().getBody())) {
      for (BlockArgument argument : block->getArguments())
        if (!block->isEntryBlock() && canNarrow(argument, ranges.of(argument)))
          arguments.push_back(argument);
      for (Operation &op : *block)
        if (std::optional<Evidence> known = gatherEvidence(ranges, &op))
          evidence.push_back(std::move(*known));
    }

    // Each narrow value is widened again at once. Folding then cancels the
    // casts between neighbours.
    for (const Evidence &known : evidence) {
      ScalarBuilder builder(known.op);
      Value better = decide(builder, known);
      if (better)
        ++numDecided;
      else
        better = narrow(builder, known);
      if (!better)
        continue;
      ++numRewritten;
      known.op->getResult(0).replaceAllUsesWith(better);
      known.op->erase();
    }
    for (BlockArgument argument : arguments)
      narrow(argument);
    numRewritten += arguments.size();
  }
};

} // namespace
