#include "Uses.h"

#include "kjit/Dialect/Analysis/Flow.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

/// A value whose uses are further away counts as unsure, which is only slower.
static constexpr size_t maxBlocks = 200;

SmallVector<Value, 1> Uses::productsOf(OpOperand &use) {
  Operation *op = use.getOwner();
  if (auto branch = dyn_cast<BranchOp>(op))
    return {branch.getDest()->getArgument(use.getOperandNumber())};
  // A view has its shape wherever it lies.
  if (isa<DimOp, StrideOp>(op))
    return {};
  return op->getResults();
}

bool Uses::onlyPassesOn(Operation *op) const {
  return isa<BranchOp, SelectOp>(op) || isLoad(op) ? !forProofs
                                                   : isComputation(op);
}

bool Uses::settles(OpOperand &use) const {
  if (!onlyPassesOn(use.getOwner()))
    return true;
  bool mayBeChosen =
      isa<SelectOp>(use.getOwner()) && use.getOperandNumber() > 0;
  return !mayBeChosen && llvm::any_of(productsOf(use), [&](Value product) {
    return isSure(product);
  });
}

/// The header of the outermost loop that comes after `definition`, and whose
/// every round runs `user` or such a loop; or else `user`.
Block *Uses::entryToLoopsOf(Block *user, Block *definition) {
  if (!loops)
    loops.emplace(function);
  SmallVector<CFGLoop *, 4> outerFirst = loops->all();
  for (CFGLoop *loop : llvm::reverse(outerFirst)) {
    if (!loop->contains(user) || loop->contains(definition))
      continue;
    SmallVector<Block *> latches;
    loop->getLoopLatches(latches);
    if (!llvm::all_of(latches, [&](Block *latch) {
          return dominance.dominates(user, latch);
        }))
      break;
    user = loop->getHeader();
  }
  return user;
}

bool Uses::findSure(Value value) {
  Block *home = value.getParentBlock();
  SmallPtrSet<Block *, 8> seen;
  for (OpOperand &use : value.getUses()) {
    if (!settles(use))
      continue;
    Block *user = use.getOwner()->getBlock();
    if (user == home)
      return true;
    // A loop over a view uses it, as in NumPy, even if it has no round.
    seen.insert(isa<ArrayType>(value.getType()) ? entryToLoopsOf(user, home)
                                                : user);
  }
  size_t most = seen.size() + maxBlocks;
  for (SmallVector<Block *> pending{home}; !pending.empty();) {
    Block *block = pending.pop_back_val();
    if (isa<ReturnOp>(block->back()) || seen.size() > most)
      return false;
    for (Block *next : block->getSuccessors()) {
      if (next == home)
        return false;
      if (seen.insert(next).second)
        pending.push_back(next);
    }
  }
  return true;
}

/// All are taken for sure until shown not to be, so a sum in a loop is sure if
/// its result is.
Uses::Uses(FuncOp function, ArrayRef<CheckedIndexOp> indices, bool forProofs)
    : function(function), forProofs(forProofs) {
  SetVector<Value> made;
  for (CheckedIndexOp index : indices)
    if (!index.getEager())
      made.insert(index);
  DenseMap<Value, SmallVector<Value, 2>> sources;
  for (size_t next = 0; next < made.size(); ++next)
    for (Value value = made[next]; OpOperand &use : value.getUses())
      if (onlyPassesOn(use.getOwner()))
        for (Value product : productsOf(use)) {
          made.insert(product);
          sources[product].push_back(value);
        }
  while (!made.empty())
    if (Value value = made.pop_back_val(); isSure(value) && !findSure(value)) {
      unsure.insert(value);
      made.insert_range(sources[value]);
    }
}
