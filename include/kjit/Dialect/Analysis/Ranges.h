#ifndef KJIT_DIALECT_ANALYSIS_RANGES_H
#define KJIT_DIALECT_ANALYSIS_RANGES_H

#include "kjit/Dialect/Analysis/Interval.h"
#include "kjit/Dialect/IR/Facts.h"

#include "mlir/IR/Dominance.h"

namespace kjit::kj {

/// An interval for each integer and bool in a function's control-flow graph,
/// from the launch facts and from the comparisons that guard each block.
class Ranges {
public:
  explicit Ranges(FuncOp function);

  static bool isTracked(mlir::Value value);
  static Interval ofExtent(ArrayType type, const LaunchFacts &facts);
  /// By the limits that every launch is checked against. The grid of one that
  /// is reshaped may be as long along any axis as along x.
  static Interval ofPosition(Coordinate coordinate, unsigned axis,
                             const LaunchFacts &facts, bool isReshaped);

  /// Holds wherever the value is used. It is empty in code that cannot run.
  Interval of(mlir::Value value) const { return intervals.lookup(value); }
  /// Holds for uses within `block`.
  Interval at(mlir::Value value, mlir::Block *block) const;
  /// What `op` would give if its type were unbounded.
  Interval beforeWrapping(BinaryOp op) const;

private:
  /// In the blocks that `scope` dominates, `value <comparison> bound` holds.
  struct Guard {
    mlir::Block *scope;
    Comparison comparison;
    mlir::Value bound;
    /// If set, the guard counts only while this bool is always `premiseValue`.
    mlir::Value premise;
    bool premiseValue;
  };

  void collectGuards(CondBranchOp branch);
  void collectGuards(CondBranchOp branch, mlir::Value condition,
                     mlir::Value premise, bool premiseValue);
  void addGuard(mlir::Value value, Guard guard);
  bool applies(const Guard &guard, mlir::Block *block) const;
  Interval ofCounter(ForOp loop) const;
  Interval transfer(mlir::OpResult result) const;
  Interval transfer(mlir::BlockArgument argument) const;

  LaunchFacts facts;
  bool isReshaped;
  mlir::DominanceInfo dominance;
  llvm::DenseMap<mlir::Value, Interval> intervals;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<Guard, 2>> guards;
};

} // namespace kjit::kj

#endif // KJIT_DIALECT_ANALYSIS_RANGES_H
