#include "kjit/Dialect/Analysis/UsefulFacts.h"

#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

static constexpr StringLiteral valueAttribute = "kj.value";
static constexpr StringLiteral extentsAttribute = "kj.extents";

static FuncOp functionTaking(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || !argument.getOwner()->isEntryBlock())
    return {};
  return dyn_cast<FuncOp>(argument.getOwner()->getParentOp());
}

void kj::fixNumber(FuncOp kernel, LaunchNumber number, int64_t value) {
  Builder builder(kernel);
  if (!number.axis)
    return kernel.setArgAttr(number.parameter, valueAttribute,
                             builder.getI64IntegerAttr(value));
  Value array = kernel.getArgument(number.parameter);
  SmallVector<int64_t> extents;
  for (unsigned axis : llvm::seq(cast<ArrayType>(array.getType()).getRank()))
    extents.push_back(
        axis == number.axis ? value : fixedNumber(array, axis).value_or(0));
  kernel.setArgAttr(number.parameter, extentsAttribute,
                    builder.getDenseI64ArrayAttr(extents));
}

std::optional<int64_t> kj::fixedNumber(Value argument,
                                       std::optional<unsigned> axis) {
  FuncOp kernel = functionTaking(argument);
  if (!kernel)
    return std::nullopt;
  unsigned index = cast<BlockArgument>(argument).getArgNumber();
  if (!axis) {
    auto value = kernel.getArgAttrOfType<IntegerAttr>(index, valueAttribute);
    return value ? std::optional(value.getInt()) : std::nullopt;
  }
  auto extents =
      kernel.getArgAttrOfType<DenseI64ArrayAttr>(index, extentsAttribute);
  if (!extents || *axis >= extents.size() || extents[*axis] == 0)
    return std::nullopt;
  return extents[*axis];
}

/// Whether the test is that of a loop in which the whole grid strides over an
/// array. Such a loop is long or trivial, so no small bound helps it.
static bool stridesOverGrid(Value value, unsigned depth = 5) {
  if (auto position = value.getDefiningOp<PositionOp>())
    return position.getCoordinate() == Coordinate::grid_dim;
  Operation *op = value.getDefiningOp();
  return depth && isa_and_present<SelectOp, CmpOp, MulOp, CastOp>(op) &&
         llvm::any_of(op->getOperands(), [&](Value operand) {
           return stridesOverGrid(operand, depth - 1);
         });
}

/// The values that decide how often something is repeated, and divisors.
static SetVector<Value> findBounds(FuncOp kernel) {
  SetVector<Value> bounds;
  for (auto cycle = llvm::scc_begin(&kernel.front()); !cycle.isAtEnd(); ++cycle)
    for (Block *block : *cycle) {
      // A loop's test is where its counter arrives.
      auto test = dyn_cast<CondBranchOp>(block->getTerminator());
      if (test && cycle.hasCycle() && block->getNumArguments() &&
          !stridesOverGrid(test.getCondition()))
        bounds.insert(test.getCondition());
    }
  kernel.walk([&](Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case<IndexedOp, SortInPlaceOp, AllocOp>(
            [&](auto shaped) { bounds.insert_range(shaped.getShape()); })
        .Case<FloorDivOp, ModOp>(
            [&](auto division) { bounds.insert(division.getRhs()); });
  });
  return bounds;
}

/// The parameters and their extents that integer arithmetic makes them of.
static SmallVector<LaunchNumber> findSources(SetVector<Value> values) {
  SmallVector<LaunchNumber> sources;
  auto note = [&](Value parameter, std::optional<unsigned> axis) {
    if (functionTaking(parameter))
      sources.push_back({cast<BlockArgument>(parameter).getArgNumber(), axis});
  };
  for (size_t next = 0; next < values.size(); ++next) {
    Value value = values[next];
    if (!value.getType().isInteger())
      continue;
    if (auto dim = value.getDefiningOp<DimOp>()) {
      note(dim.getArray(), dim.getAxis());
    } else if (Operation *op = value.getDefiningOp()) {
      // The extent that an index wraps at does not change the index's range.
      if (auto wrap = dyn_cast<WrapIndexOp>(op))
        values.insert(wrap.getIndex());
      else if (isPure(op))
        values.insert_range(op->getOperands());
    } else if (Block *block = value.getParentBlock(); !block->isEntryBlock()) {
      for (Block *from : block->getPredecessors())
        values.insert(from->getTerminator()->getOperand(
            cast<BlockArgument>(value).getArgNumber()));
    } else if (!value.getType().isInteger(1)) {
      note(value, std::nullopt);
    }
  }
  return sources;
}

/// Whether a thread could tell that another runs in its stead.
static bool involvesOtherThreads(Operation *op) {
  return isa<BarrierOp, BarrierTallyOp, GridBarrierOp, SyncWarpOp, ShuffleOp,
             VoteOp, MatchOp, ActiveMaskOp, LaneOp, AtomicOp, SharedOp,
             DynamicSharedOp>(op);
}

UsefulFacts kj::findUsefulFacts(FuncOp kernel) {
  UsefulFacts useful{.largeGrid = true};
  kernel->getParentOp()->walk([&](Operation *op) {
    useful.block |= isa<PositionOp>(op);
    useful.largeGrid &= !involvesOtherThreads(op);
  });
  useful.largeGrid &= useful.block;

  SmallVector<LaunchNumber> numbers = findSources(findBounds(kernel));
  for (BlockArgument argument : kernel.getArguments()) {
    auto array = dyn_cast<ArrayType>(argument.getType());
    unsigned index = argument.getArgNumber();
    if (!array || !array.getRank() || array.getLayout() == Layout::Strided ||
        argument.use_empty())
      continue;
    uint32_t bit = index < 32 ? 1U << index : 0;
    useful.alignedData |= bit;
    if (array.getRank() > 1 && array.getLayout() == Layout::C) {
      useful.alignedRows |= bit;
      numbers.push_back({index, array.getRank() - 1});
    }
  }
  for (LaunchNumber number : numbers)
    if (useful.numberCount < useful.numbers.size() &&
        !llvm::is_contained(
            ArrayRef(useful.numbers).take_front(useful.numberCount), number))
      useful.numbers[useful.numberCount++] = number;
  return useful;
}
