#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Analysis/Ownership.h"
#include "kjit/Dialect/Transforms/Passes.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_VERIFYCOUNTS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

/// The references that the function holds through each base; never zero.
using Ledger = DenseMap<Value, unsigned>;

static void acquire(Ledger &ledger, ValueRange defined) {
  for (Value value : defined)
    if (holdsReference(value))
      ++ledger[value];
}

static LogicalResult account(Ledger &ledger, Operation *op) {
  bool givesUp = isa<ReleaseOp, BranchOp, ReturnOp>(op);
  for (Value operand : op->getOperands()) {
    Value base = countedBaseOf(operand);
    if (!base)
      continue;
    if (!ledger.contains(base) && (givesUp || holdsReference(base)))
      return op->emitOpError(givesUp ? "gives up a reference that is not held"
                                     : "uses an array after its release");
    if (isa<RetainOp>(op))
      ++ledger[base];
    else if (givesUp && --ledger[base] == 0)
      ledger.erase(base);
  }
  acquire(ledger, op->getResults());
  if (isa<ReturnOp>(op) && !ledger.empty())
    return op->emitOpError("leaks a reference");
  if (isa<RaiseOp, CheckOp, MaterializeOp, ScanOp, SortOp, ArgsortOp>(op))
    return op->emitOpError("hides control flow or storage from the counts");
  return success();
}

static LogicalResult verifyCounts(FuncOp function) {
  DenseMap<Block *, Ledger> onEntry;
  for (Block *block : blocksInOrder(function.getBody())) {
    Ledger ledger = onEntry[block];
    acquire(ledger, block->getArguments());
    for (Operation &op : *block)
      if (failed(account(ledger, &op)))
        return failure();
    for (Block *next : block->getSuccessors())
      if (onEntry.try_emplace(next, ledger).first->second != ledger)
        return block->getTerminator()->emitOpError(
            "brings other references to a block than another path does");
  }
  return success();
}

namespace {

struct VerifyCounts : kj::impl::VerifyCountsBase<VerifyCounts> {
  void runOnOperation() override {
    if (failed(verifyCounts(getOperation())))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
