#ifndef KJIT_LIB_DIALECT_TRANSFORMS_THREADS_SELECTS_H
#define KJIT_LIB_DIALECT_TRANSFORMS_THREADS_SELECTS_H

#include "kjit/Dialect/IR/Ops.h"

namespace kjit::kj {

/// Whether at most `depth` steps compute both alike.
bool isSameValue(mlir::Value one, mlir::Value other, unsigned depth = 5);

/// Replaces each branch between two short sides that touch the same elements in
/// the same order by both sides and `kj.select`s.
void turnBranchesIntoSelects(FuncOp function);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_THREADS_SELECTS_H
