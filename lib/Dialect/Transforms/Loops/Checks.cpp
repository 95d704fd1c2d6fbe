#include "Checks.h"

#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Analysis/Order.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

bool kj::isIndexCheck(Operation *op) {
  auto check = dyn_cast<CheckOp>(op);
  return check && check.getException() == CheckedIndexOp::exception;
}

bool kj::holdsIndexCheck(Operation *root) {
  return llvm::any_of(collect<CheckOp>(root), isIndexCheck);
}

CmpOp kj::comparisonOf(CheckOp check) {
  auto compare = check.getCondition().getDefiningOp<CmpOp>();
  return compare && compare.getComparison() == Comparison::Lt &&
                 compare.getLhs().getType().isUnsignedInteger()
             ? compare
             : CmpOp();
}

static bool mayBeLocal(TypedValue<ArrayType> array) {
  AddressSpace space = array.getType().getSpace();
  return space == AddressSpace::Local || space == AddressSpace::Generic;
}

bool kj::touchesLocalArray(ForOp loop) {
  auto isLocal = [](auto access) { return mayBeLocal(access.getArray()); };
  return llvm::any_of(collect<LoadOp>(loop), isLocal) ||
         llvm::any_of(collect<StoreOp>(loop), isLocal);
}

Block *kj::branchOnCheck(CheckOp check) {
  ScalarBuilder b(check);
  Block *before = check->getBlock();
  Block *failed = before->splitBlock(check);
  Block *passed = failed->splitBlock(check->getNextNode());
  b.setInsertionPointToEnd(before);
  CondBranchOp::create(b, check.getCondition(), passed, failed);
  return failed;
}

void kj::reportAndJump(CheckOp check, Block *next) {
  branchOnCheck(check);
  ScalarBuilder b(check);
  ReportOp::create(b, check.getException(), check.getText(), check.getValues());
  BranchOp::create(b, ValueRange(), next);
  check.erase();
}

bool Lookahead::addOperand(Entry &entry, Value value) const {
  value = resolve ? resolve(value) : value;
  auto found = entries.find(value.getDefiningOp());
  if (found == entries.end())
    return isGiven(value);
  entry.depth = std::max(entry.depth, found->second.depth);
  entry.stage = std::max(entry.stage, found->second.stage);
  entry.needs.push_back(found->first);
  return true;
}

/// A load is made of the positions that are checked for it. So a check is not
/// for it if the position takes more loads to find, or cannot go first.
void Lookahead::readCheck(CheckOp check, bool mayMove) {
  Entry position;
  if (CmpOp compare = comparisonOf(check);
      !compare || addOperand(position, compare.getLhs()))
    guards.emplace_back(check, position.depth);
  if (Entry entry; mayMove && addOperand(entry, check.getCondition()))
    entries[check] = std::move(entry);
}

void Lookahead::read(Operation *op, bool mayMove) {
  if (isIndexCheck(op))
    return readCheck(cast<CheckOp>(op), mayMove);
  Entry entry;
  if (!(isa<LoadOp>(op) ? mayMove : isComputation(op)) ||
      !llvm::all_of(op->getOperands(),
                    [&](Value used) { return addOperand(entry, used); }))
    return;
  if (isa<LoadOp>(op)) {
    for (auto [check, depth] : guards) {
      if (depth > entry.depth)
        continue;
      auto found = entries.find(check);
      if (found == entries.end())
        return;
      entry.stage = std::max(entry.stage, found->second.stage + 1);
      entry.needs.push_back(check);
    }
    ++entry.depth;
  }
  entries[op] = std::move(entry);
}

void Lookahead::readPath(ArrayRef<Operation *> ops, const Origins &origins) {
  bool hasWritten = false;
  for (Operation *op : ops) {
    bool mayMove = !isa<ForOp>(op->getParentOp());
    if (auto load = dyn_cast<LoadOp>(op))
      mayMove &= origins.isInvariant(load.getArray()) ||
                 (!hasWritten && !mayBeLocal(load.getArray()));
    else if (auto store = dyn_cast<StoreOp>(op))
      hasWritten |=
          store.getArray().getType().getSpace() != AddressSpace::Local;
    hasWritten |= isa<AtomicOp>(op);
    read(op, mayMove);
  }
}

bool Lookahead::take(Operation *op) {
  auto found = entries.find(op);
  if (found == entries.end())
    return false;
  Entry &entry = found->second;
  if (std::exchange(entry.isTaken, true))
    return true;
  for (Operation *needed : entry.needs)
    take(needed);
  if (stages.size() <= entry.stage)
    stages.resize(entry.stage + 1);
  if (auto check = dyn_cast<CheckOp>(op))
    stages[entry.stage].checks.push_back(check);
  else
    stages[entry.stage].ops.push_back(op);
  return true;
}
