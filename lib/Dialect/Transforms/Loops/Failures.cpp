#include "Failures.h"

#include "kjit/Dialect/Analysis/Order.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

bool kj::holdsFailure(Operation *root) {
  return llvm::any_of(collect<Operation *>(root),
                      llvm::IsaPred<CheckOp, RaiseOp>);
}

ForOp kj::withExit(ForOp loop, Block *exit) {
  SmallVector<Block *> exits(loop.getExits());
  exits.push_back(exit);
  ScalarBuilder b(loop);
  auto longer =
      ForOp::create(b, loop.getDirection(), loop.getStart(), loop.getStop(),
                    loop.getStep(), loop.getOverflow(), loop.getInitial(),
                    loop.getUnrollAttr(), loop.getEdge(), exits);
  longer->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
  longer.getBody().takeBody(loop.getBody());
  loop.erase();
  return longer;
}

void kj::breakOnFailure(
    ForOp loop, Block *failed,
    function_ref<void(ScalarBuilder &, Operation *)> instead) {
  size_t exit = loop.getExits().size();
  Region &body = withExit(loop, failed).getBody();
  SmallVector<Operation *> failing;
  for (Operation &op : body.getOps())
    if (holdsFailure(&op))
      failing.push_back(&op);

  ScalarBuilder b(body.getParentOp());
  Block *leave = b.createBlock(&body, body.end());
  BreakOp::create(b, exit, ValueRange());
  // From the end, so that each split moves few operations.
  for (Operation *op : llvm::reverse(failing)) {
    if (auto inner = dyn_cast<ForOp>(op)) {
      breakOnFailure(inner, leave, instead);
      continue;
    }
    b.setLoc(op->getLoc());
    b.setInsertionPoint(op);
    if (auto check = dyn_cast<CheckOp>(op)) {
      Block *before = op->getBlock();
      Block *passed = before->splitBlock(op);
      Block *cold = b.createBlock(leave);
      b.setInsertionPointToEnd(before);
      CondBranchOp::create(b, check.getCondition(), passed, cold);
      b.setInsertionPointToEnd(cold);
    }
    instead(b, op);
    BranchOp::create(b, ValueRange(), leave);
    op->erase();
  }
}
