#ifndef KJIT_LIB_DIALECT_TRANSFORMS_THREADS_COMMONPATH_H
#define KJIT_LIB_DIALECT_TRANSFORMS_THREADS_COMMONPATH_H

#include "../Loops/Checks.h"
#include "kjit/Dialect/Analysis/Dependence.h"

namespace kjit::kj {

/// The way through a kernel that most threads take.
struct CommonPath {
  /// What a condition is on it. It reads no memory.
  struct Guard {
    mlir::Value condition;
    bool holds;
    /// The innermost around it, or null. It holds in all rounds if it does in
    /// the first and the last of each such loop.
    ForOp loop;
  };

  /// Its stores and atomics and all that they need, in order. A loop is there
  /// as its `kj.for`, the path through a round, and its `kj.continue`.
  llvm::SmallVector<mlir::Operation *> ops;
  /// In order.
  llvm::SmallVector<Guard> guards;
  /// What the blocks' arguments are on it.
  llvm::DenseMap<mlir::Value, mlir::Value> arguments;
  /// It may end at a branch on the data, if little follows but atomics. Then
  /// these are that branch and the blocks after it, in order.
  CondBranchOp fork;
  llvm::SmallVector<mlir::Block *> tail;
  /// The index checks that are tested before all else, and so are not in `ops`.
  llvm::SmallVector<CheckStage, 2> stages;
  /// Nor are the stores that tell an error its thread.
  llvm::SmallVector<mlir::Operation *> placeStores;
  /// Many threads may take another way that has accesses.
  bool hasRival = false;
};

/// The path with the most accesses, of those that neighbouring threads take
/// together. All threads agree on the rounds of each loop on it.
std::optional<CommonPath> findCommonPath(FuncOp kernel, const Origins &origins,
                                         const Dependence &dependence,
                                         Formulas &formulas);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_THREADS_COMMONPATH_H
