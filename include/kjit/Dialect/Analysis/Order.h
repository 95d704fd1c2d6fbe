#ifndef KJIT_DIALECT_ANALYSIS_ORDER_H
#define KJIT_DIALECT_ANALYSIS_ORDER_H

#include "kjit/Dialect/IR/Ops.h"

namespace kjit::kj {

/// The functions, each after those that it calls, unless they call it too.
llvm::SmallVector<FuncOp> calleesFirst(mlir::ModuleOp module);

/// The functions that can call themselves, directly or not.
llvm::DenseSet<mlir::Operation *> recursiveFunctions(mlir::ModuleOp module);

/// A snapshot, for a pass that changes what it visits.
template <typename Op>
llvm::SmallVector<Op> collect(mlir::Operation *root) {
  llvm::SmallVector<Op> found;
  root->walk([&](Op op) { found.push_back(op); });
  return found;
}

} // namespace kjit::kj

#endif // KJIT_DIALECT_ANALYSIS_ORDER_H
