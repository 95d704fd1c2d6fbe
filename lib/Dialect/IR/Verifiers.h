// What the verifiers of several files share.

#ifndef KJIT_LIB_DIALECT_IR_VERIFIERS_H
#define KJIT_LIB_DIALECT_IR_VERIFIERS_H

#include "kjit/Dialect/IR/Ops.h"

namespace kjit::kj {

/// New storage is contiguous, and has an owner only on the heap.
mlir::LogicalResult verifyStorage(mlir::Operation *op, mlir::Type element,
                                  size_t rank, AddressSpace space);

/// The rules for the body of an array expression.
mlir::LogicalResult verifyBody(mlir::Region &body, mlir::TypeRange arguments,
                               mlir::TypeRange yielded);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_IR_VERIFIERS_H
