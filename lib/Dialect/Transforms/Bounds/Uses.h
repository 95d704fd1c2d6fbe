// Follows what comes of a checked index to where it has an effect.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_BOUNDS_USES_H
#define KJIT_LIB_DIALECT_TRANSFORMS_BOUNDS_USES_H

#include "kjit/Dialect/Analysis/Loops.h"

#include "mlir/IR/Dominance.h"

namespace kjit::kj {

/// The values of a function that are made from its checked indices. To use one
/// is to do anything but compute with it, load with it or pass it to a block.
class Uses {
public:
  /// `forProofs`, a load is a use, since none is to be skipped. So are a choice
  /// and a branch, past which the index is lost from sight.
  Uses(FuncOp function, llvm::ArrayRef<CheckedIndexOp> indices, bool forProofs);

  static bool isLoad(mlir::Operation *op) {
    return mlir::isa<LoadOp, HintedLoadOp>(op);
  }

  /// Whether every way on from the value's definition uses it.
  bool isSure(mlir::Value value) const { return !unsure.contains(value); }
  /// Whether the operation uses it, or makes what is sure to be used.
  bool settles(mlir::OpOperand &use) const;
  /// What the operation makes of it.
  static llvm::SmallVector<mlir::Value, 1> productsOf(mlir::OpOperand &use);

private:
  bool onlyPassesOn(mlir::Operation *op) const;
  bool findSure(mlir::Value value);
  mlir::Block *entryToLoopsOf(mlir::Block *user, mlir::Block *definition);

  FuncOp function;
  bool forProofs;
  llvm::DenseSet<mlir::Value> unsure;
  std::optional<Loops> loops;
  mlir::DominanceInfo dominance;
};

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_BOUNDS_USES_H
