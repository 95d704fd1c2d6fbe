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

bool kj::isSameValue(Value one, Value other, unsigned depth) {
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

static bool isSameAccess(Operation *one, Operation *other) {
  if (one->getName() != other->getName())
    return false;
  return isa<LoadOp>(one)
             ? isSameElement(cast<LoadOp>(one), cast<LoadOp>(other))
             : isSameElement(cast<StoreOp>(one), cast<StoreOp>(other));
}

/// A load of the same element on the way from `head`, or on the only way to
/// that, after which nothing is written.
static LoadOp findEarlier(LoadOp load, Block *head) {
  for (Operation *op = load;;) {
    op = op->getPrevNode();
    if (!op) {
      if (!head)
        return {};
      op = &head->back();
      head = head->getSinglePredecessor();
    }
    auto earlier = dyn_cast<LoadOp>(op);
    if (earlier ? isSameElement(earlier, load) : !isPure(op))
      return earlier;
  }
}

namespace {

struct Side {
  BranchOp end;
  /// Its stores and its loads, but for those that repeat an earlier one.
  SmallVector<Operation *, 4> accesses;
  DenseMap<Operation *, Value> repeats;
  IRMapping copies;
  /// The first operation that has no copy yet.
  Operation *next = nullptr;

  bool read(Block *block, Block *head) {
    end = dyn_cast<BranchOp>(block->back());
    if (!end)
      return false;
    next = &block->front();
    uint64_t waste = 0;
    for (Operation &op : block->without_terminator()) {
      auto load = dyn_cast<LoadOp>(op);
      if (LoadOp earlier = load ? findEarlier(load, head) : nullptr)
        repeats[load] = earlier;
      else if (isa<LoadOp, StoreOp>(op))
        accesses.push_back(&op);
      else if (isComputation(&op))
        waste += ownSize(&op);
      else
        return false;
    }
    return waste <= maxWaste;
  }

  /// The caller sees to `last` itself, which is the next access or the end.
  void copyUpTo(ScalarBuilder &b, Operation *last) {
    for (; next != last; next = next->getNextNode())
      if (Value earlier = repeats.lookup(next))
        copies.map(next->getResult(0), copies.lookupOrDefault(earlier));
      else
        speculate(b, next, copies);
    next = last->getNextNode();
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
      !llvm::equal(taken.accesses, other.accesses, isSameAccess))
    return;

  ScalarBuilder b(branch);
  auto choose = [&](Value ifTrue, Value ifFalse) {
    return ifTrue == ifFalse ? ifTrue
                             : b.select(branch.getCondition(),
                                        taken.copies.lookupOrDefault(ifTrue),
                                        other.copies.lookupOrDefault(ifFalse));
  };
  for (auto [access, twin] : llvm::zip(taken.accesses, other.accesses)) {
    taken.copyUpTo(b, access);
    other.copyUpTo(b, twin);
    if (auto store = dyn_cast<StoreOp>(access)) {
      Value value = choose(store.getValue(), cast<StoreOp>(twin).getValue());
      cast<StoreOp>(b.clone(*store, taken.copies)).getValueMutable().set(value);
    } else {
      other.copies.map(twin->getResults(),
                       b.clone(*access, taken.copies)->getResults());
    }
  }
  taken.copyUpTo(b, taken.end);
  other.copyUpTo(b, other.end);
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
