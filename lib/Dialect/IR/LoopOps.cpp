#include "kjit/Dialect/IR/Ops.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

ContinueOp ForOp::getContinue() {
  for (Block &block : llvm::reverse(getBody()))
    if (auto next = dyn_cast<ContinueOp>(block.back()))
      return next;
  return {};
}

Block *BreakOp::getDest() { return getParentOp().getExits()[getExit()]; }

LogicalResult ForOp::verifyRegions() {
  auto takesCarried = [&](auto types) {
    return llvm::equal(types, getInitial().getTypes());
  };
  if (!getBody().getNumArguments() ||
      getCounter().getType() != getStart().getType() ||
      !takesCarried(ValueRange(getCarried()).getTypes()))
    return emitOpError(
        "needs a body that takes the counter and what it carries");
  if (getExits().empty() || !takesCarried(getDone()->getArgumentTypes()))
    return emitOpError("needs a first exit that takes what it carries");

  unsigned continues = 0;
  for (Block &block : getBody()) {
    continues += isa<ContinueOp>(block.back());
    auto leave = dyn_cast<BreakOp>(block.back());
    if (!leave)
      continue;
    if (!leave.getExit() || leave.getExit() >= getExits().size())
      return leave.emitOpError("names no early exit of its loop");
    if (leave.getOperandTypes() != leave.getDest()->getArgumentTypes())
      return leave.emitOpError("does not match its exit's arguments");
  }
  if (continues != 1 || !takesCarried(getContinue().getOperandTypes()))
    return emitOpError("needs one `kj.continue`, of what it carries");
  return success();
}
