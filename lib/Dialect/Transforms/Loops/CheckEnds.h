#ifndef KJIT_LIB_DIALECT_TRANSFORMS_LOOPS_CHECKENDS_H
#define KJIT_LIB_DIALECT_TRANSFORMS_LOOPS_CHECKENDS_H

#include "kjit/Dialect/IR/Ops.h"

namespace kjit::kj {

/// Takes out of loops the checks of indices that move evenly with the counter.
/// Gives the places of those loops.
llvm::SmallVector<mlir::Location> checkAtEnds(FuncOp function);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_LOOPS_CHECKENDS_H
