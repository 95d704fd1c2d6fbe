#ifndef KJIT_LIB_DIALECT_TRANSFORMS_EXPRESSIONBODY_H
#define KJIT_LIB_DIALECT_TRANSFORMS_EXPRESSIONBODY_H

#include "kjit/Dialect/IR/Ops.h"

#include "mlir/IR/IRMapping.h"

namespace kjit::kj {

/// Copies a body or a combiner to the insertion point, and returns what it
/// yields for `arguments`.
inline llvm::SmallVector<mlir::Value> applyBody(mlir::OpBuilder &builder,
                                                mlir::Region &body,
                                                mlir::ValueRange arguments) {
  mlir::IRMapping mapping;
  mapping.map(body.getArguments(), arguments);
  for (mlir::Operation &op : body.front().without_terminator())
    builder.clone(op, mapping);
  return llvm::map_to_vector(
      body.front().getTerminator()->getOperands(),
      [&](mlir::Value value) { return mapping.lookupOrDefault(value); });
}

/// The index itself, or for the row or column in a `kj.dot` the one it is
/// given.
inline mlir::Value throughDots(mlir::Value index) {
  auto argument = mlir::dyn_cast<mlir::BlockArgument>(index);
  if (!argument)
    return index;
  auto dot = mlir::dyn_cast<DotOp>(argument.getOwner()->getParentOp());
  if (!dot || argument.getArgNumber() < dot.getShape().size())
    return index;
  return throughDots(dot->getOperand(argument.getArgNumber()));
}

/// The arrays whose elements a body reads, as operands of loads and calls.
inline llvm::SmallVector<mlir::OpOperand *> readsOf(mlir::Region &body) {
  llvm::SmallVector<mlir::OpOperand *> reads;
  body.walk([&](mlir::Operation *op) {
    for (mlir::OpOperand &operand : op->getOpOperands())
      if (mlir::isa<ArrayType>(operand.get().getType()) &&
          !mlir::isMemoryEffectFree(op))
        reads.push_back(&operand);
  });
  return reads;
}

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_EXPRESSIONBODY_H
