#include "kjit/Dialect/IR/Ops.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

LogicalResult StackOp::verify() {
  ArrayType type = getType();
  if (type.getRank() != getShape().size() || type.getLayout() != Layout::C ||
      type.getSpace() != AddressSpace::Local)
    return emitOpError("must give a contiguous local array of its shape");
  return success();
}

template <typename Op>
static LogicalResult verifyKept(Op op) {
  ArrayType type = op.getArray().getType();
  if (!type.getOwned() || type.getLayout() != Layout::C)
    return op.emitOpError("needs a contiguous array that can have an owner");
  return success();
}

LogicalResult KeepOp::verify() { return verifyKept(*this); }
LogicalResult KeptOp::verify() { return verifyKept(*this); }
