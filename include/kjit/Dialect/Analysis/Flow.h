// How values and control pass between blocks, whether loops are flat or not.

#ifndef KJIT_DIALECT_ANALYSIS_FLOW_H
#define KJIT_DIALECT_ANALYSIS_FLOW_H

#include "kjit/Dialect/IR/Ops.h"

namespace kjit::kj {

/// The blocks that can be reached, each after those that dominate it. Those of
/// a `kj.for` follow the block that it ends.
llvm::SmallVector<mlir::Block *> blocksInOrder(mlir::Region &region);

/// A number for each value in those blocks, greater than those of the values
/// that dominate it.
llvm::DenseMap<mlir::Value, size_t> numberValues(FuncOp function);

/// The blocks of the flat loops in a region, and in its `kj.for`s.
llvm::DenseSet<mlir::Block *> blocksOnCycles(mlir::Region &region);

/// The loop whose counter it is, or null.
ForOp loopCountedBy(mlir::Value value);

/// The operands whose values an argument takes. A function's parameter and a
/// loop's counter have none.
llvm::SmallVector<mlir::OpOperand *, 2> sourcesOf(mlir::BlockArgument argument);

bool isKernelParameter(mlir::Value value);

/// Whether it only computes its results, and so may run anywhere. Away from
/// where it stands, what it says is `exact` need not be.
bool isComputation(mlir::Operation *op);

} // namespace kjit::kj

#endif // KJIT_DIALECT_ANALYSIS_FLOW_H
