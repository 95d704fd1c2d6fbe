#include "BlockBorders.h"

#include "kjit/Dialect/IR/Facts.h"
#include "kjit/Dialect/IR/Ops.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

/// In a small grid, such a cast changes no thread's number.
static bool keepsCount(Operation *op) {
  if (!isa_and_present<CastOp>(op))
    return false;
  ScalarType type = scalarTypeOf(op->getResult(0).getType());
  return type.isInteger() && type.bits() >= 32;
}

static Value beforeCasts(Value value) {
  while (keepsCount(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

static bool isAlongX(Value value, Coordinate coordinate) {
  auto position = beforeCasts(value).getDefiningOp<PositionOp>();
  return position && position.getCoordinate() == coordinate &&
         position.getAxis() == 0;
}

static bool isBlockSize(Value value, const LaunchFacts &facts) {
  std::optional<Scalar> known = constantOf(beforeCasts(value));
  return known ? facts.block[0] && known->asSigned() == facts.block[0]
               : isAlongX(value, Coordinate::block_dim);
}

/// `blockIdx.x * blockDim.x`.
static bool isBlockStart(Value value, const LaunchFacts &facts) {
  auto product = beforeCasts(value).getDefiningOp<MulOp>();
  auto matches = [&](Value index, Value size) {
    return isAlongX(index, Coordinate::block_idx) && isBlockSize(size, facts);
  };
  return product && (matches(product.getLhs(), product.getRhs()) ||
                     matches(product.getRhs(), product.getLhs()));
}

static bool isGridPosition(Operation *op, const LaunchFacts &facts) {
  auto sum = dyn_cast<AddOp>(op);
  auto matches = [&](Value start, Value thread) {
    return isBlockStart(start, facts) &&
           isAlongX(thread, Coordinate::thread_idx);
  };
  return sum && (matches(sum.getLhs(), sum.getRhs()) ||
                 matches(sum.getRhs(), sum.getLhs()));
}

static bool onlyMakesGridPosition(Operation *op, const LaunchFacts &facts) {
  return llvm::all_of(op->getUsers(), [&](Operation *user) {
    bool isPart = keepsCount(user) ||
                  (isa<MulOp>(user) && isBlockStart(user->getResult(0), facts));
    return isPart ? onlyMakesGridPosition(user, facts)
                  : isGridPosition(user, facts);
  });
}

bool lowering::ignoresBlockBorders(ModuleOp module) {
  LaunchFacts facts = factsOf(module);
  auto seesBorders = [&](Operation *op) {
    if (auto position = dyn_cast<PositionOp>(op))
      return (isAlongX(position, Coordinate::thread_idx) ||
              isAlongX(position, Coordinate::block_idx)) &&
             !onlyMakesGridPosition(op, facts);
    // An error names its thread, and output shows the order of the threads.
    return isa<LaneOp, SharedOp, DynamicSharedOp, ReportOp, PrintOp>(op);
  };
  return facts.smallGrid && !module
                                 .walk([&](Operation *op) {
                                   return seesBorders(op)
                                              ? WalkResult::interrupt()
                                              : WalkResult::advance();
                                 })
                                 .wasInterrupted();
}
