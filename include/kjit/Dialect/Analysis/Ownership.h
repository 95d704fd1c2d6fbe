#ifndef KJIT_DIALECT_ANALYSIS_OWNERSHIP_H
#define KJIT_DIALECT_ANALYSIS_OWNERSHIP_H

#include "kjit/Dialect/IR/Ops.h"

namespace kjit::kj {

/// The array that `value` is a view of, through any number of views, if that
/// may have an owner. Null for a scalar, and for an array that costs no count.
mlir::Value countedBaseOf(mlir::Value value);

/// Whether `value` starts out with a reference that its function must give up:
/// an allocation, a call's result or a block's argument, of an owned type.
bool holdsReference(mlir::Value value);

} // namespace kjit::kj

#endif // KJIT_DIALECT_ANALYSIS_OWNERSHIP_H
