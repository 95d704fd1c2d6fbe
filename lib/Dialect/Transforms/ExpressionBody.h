#ifndef KJIT_LIB_DIALECT_TRANSFORMS_EXPRESSIONBODY_H
#define KJIT_LIB_DIALECT_TRANSFORMS_EXPRESSIONBODY_H

#include "kjit/Dialect/IR/Ops.h"

#include "mlir/IR/IRMapping.h"

namespace kjit::kj {

/// Copies the body of a `kj.elemental` or `kj.reduce` to the insertion point,
/// and returns what it yields for `arguments`.
inline mlir::Value applyBody(mlir::OpBuilder &builder, mlir::Region &body,
                             mlir::ValueRange arguments) {
  mlir::IRMapping mapping;
  mapping.map(body.getArguments(), arguments);
  for (mlir::Operation &op : body.front().without_terminator())
    builder.clone(op, mapping);
  return mapping.lookupOrDefault(body.front().getTerminator()->getOperand(0));
}

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_EXPRESSIONBODY_H
