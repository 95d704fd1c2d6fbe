#ifndef KJIT_LIB_DIALECT_TRANSFORMS_THREADS_COMMONPATH_H
#define KJIT_LIB_DIALECT_TRANSFORMS_THREADS_COMMONPATH_H

#include "kjit/Dialect/Analysis/Dependence.h"

#include "llvm/ADT/MapVector.h"

namespace kjit::kj {

/// The way through a kernel that most threads take.
struct CommonPath {
  /// Its stores and atomics and all that they need, in order.
  llvm::SmallVector<mlir::Operation *> ops;
  /// The value of each condition on it, in order. They read no memory.
  llvm::MapVector<mlir::Value, bool> guards;
  /// What the blocks' arguments are on it.
  llvm::DenseMap<mlir::Value, mlir::Value> arguments;
  /// It may end at a branch on the data, if little follows but atomics. Then
  /// these are that branch and the blocks after it, in order.
  CondBranchOp fork;
  llvm::SmallVector<mlir::Block *> tail;
  /// Many threads may take another way that has accesses.
  bool hasRival = false;
};

/// The path with the most accesses, of those that have no loop and that
/// neighbouring threads take together. Loops must be flat.
std::optional<CommonPath>
findCommonPath(FuncOp kernel, const Dependence &dependence, Formulas &formulas);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_THREADS_COMMONPATH_H
