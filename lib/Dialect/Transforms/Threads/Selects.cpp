#include "Selects.h"

#include "../Loops/Edits.h"
#include "../Loops/Sizes.h"
#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/IR/ScalarBuilder.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

/// The most instructions of a side that a thread may compute in vain.
static constexpr uint64_t maxWaste = 16;

static bool isSameValue(Value one, Value other, unsigned depth = 5) {
  if (one == other)
    return true;
  auto compare = [&](Value left, Value right) {
    return success(isSameValue(left, right, depth - 1));
  };
  Operation *op = one.getDefiningOp();
  return depth && isComputation(op) && op->getNumResults() == 1 &&
         other.getDefiningOp() &&
         OperationEquivalence::isEquivalentTo(
             op, other.getDefiningOp(), compare, nullptr,
             OperationEquivalence::IgnoreLocations);
}

template <typename Access>
static bool isSameElement(Access one, Access other) {
  return isSameValue(one.getArray(), other.getArray()) &&
         llvm::all_of(
             llvm::zip(one.getIndices(), other.getIndices()), [](auto pair) {
               return isSameValue(std::get<0>(pair), std::get<1>(pair));
             });
}

/// A load of the same element on the only way to the end of `block`, after
/// which nothing is written.
static LoadOp findEarlier(LoadOp load, Block *block) {
  for (; block; block = block->getSinglePredecessor())
    for (Operation &op : llvm::reverse(*block)) {
      auto earlier = dyn_cast<LoadOp>(op);
      if (earlier && isSameElement(earlier, load))
        return earlier;
      if (!earlier && !isPure(&op))
        return {};
    }
  return {};
}

namespace {

struct Side {
  BranchOp end;
  /// Its last operation, if it has one.
  StoreOp store;
  IRMapping copies;

  bool read(Block *block, Block *head) {
    end = dyn_cast<BranchOp>(block->back());
    if (!end)
      return false;
    store = dyn_cast_if_present<StoreOp>(end->getPrevNode());
    uint64_t waste = 0;
    for (Operation &op : block->without_terminator()) {
      auto load = dyn_cast<LoadOp>(op);
      if (LoadOp earlier = load ? findEarlier(load, head) : nullptr)
        copies.map(load.getResult(), earlier.getResult());
      else if (isComputation(&op))
        waste += ownSize(&op);
      else if (&op != store)
        return false;
    }
    return waste <= maxWaste;
  }

  void copy(ScalarBuilder &b) {
    for (Operation &op : *end->getBlock())
      if (isComputation(&op))
        speculate(b, &op, copies);
  }
};

} // namespace

static void convert(CondBranchOp branch) {
  Block *head = branch->getBlock();
  Side taken;
  Side other;
  if (branch.getTrueDest() == branch.getFalseDest() ||
      !taken.read(branch.getTrueDest(), head) ||
      !other.read(branch.getFalseDest(), head) ||
      taken.end.getDest() != other.end.getDest() ||
      !llvm::all_of(taken.end.getOperandTypes(), isScalar) ||
      (taken.store && other.store ? !isSameElement(taken.store, other.store)
                                  : taken.store || other.store))
    return;

  ScalarBuilder b(branch);
  taken.copy(b);
  other.copy(b);
  auto choose = [&](Value ifTrue, Value ifFalse) {
    return ifTrue == ifFalse ? ifTrue
                             : b.select(branch.getCondition(),
                                        taken.copies.lookupOrDefault(ifTrue),
                                        other.copies.lookupOrDefault(ifFalse));
  };
  if (taken.store) {
    Value value = choose(taken.store.getValue(), other.store.getValue());
    cast<StoreOp>(b.clone(*taken.store, taken.copies))
        .getValueMutable()
        .set(value);
  }
  SmallVector<Value> values;
  for (auto [ifTrue, ifFalse] :
       llvm::zip(taken.end.getValues(), other.end.getValues()))
    values.push_back(choose(ifTrue, ifFalse));
  Block *join = taken.end.getDest();
  auto jump = BranchOp::create(b, values, join);

  branch.erase();
  for (Block *side : {taken.end->getBlock(), other.end->getBlock()})
    if (side->use_empty())
      side->erase();
  if (join->hasOneUse()) {
    jump.erase();
    IRRewriter(b.getContext()).mergeBlocks(join, head, values);
  }
}

static void skipEmptyBlocks(FuncOp function) {
  for (Block &block :
       llvm::make_early_inc_range(llvm::drop_begin(function.getBody())))
    if (auto jump = dyn_cast<BranchOp>(block.front());
        jump && block.args_empty() && jump.getValues().empty() &&
        jump.getDest() != &block) {
      block.replaceAllUsesWith(jump.getDest());
      block.erase();
    }
}

void kj::turnBranchesIntoSelects(FuncOp function) {
  skipEmptyBlocks(function);
  // From the end, so that a side is as short as it will get, and has been
  // visited before it is erased.
  SmallVector<Block *> blocks = blocksInOrder(function.getBody());
  for (Block *block : llvm::reverse(blocks))
    if (auto branch = dyn_cast<CondBranchOp>(block->back()))
      convert(branch);
}
