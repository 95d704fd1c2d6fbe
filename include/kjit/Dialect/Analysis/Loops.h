// The one place that finds loops among branches, and what stays fixed in a
// loop.

#ifndef KJIT_DIALECT_ANALYSIS_LOOPS_H
#define KJIT_DIALECT_ANALYSIS_LOOPS_H

#include "kjit/Dialect/IR/Ops.h"

#include "mlir/Analysis/CFGLoopInfo.h"

namespace kjit::kj {

/// Whether the region's own blocks have a cycle. A `kj.for` is none.
bool hasFlatLoop(mlir::Region &region);

/// The flat loops of a function.
class Loops {
public:
  explicit Loops(FuncOp function);

  /// Each before those within it.
  llvm::SmallVector<mlir::CFGLoop *, 4> all() const;
  /// There must be a loop.
  mlir::CFGLoopInfo &nest() { return *info; }

private:
  std::optional<mlir::CFGLoopInfo> info;
};

/// The values that are the same in every round of one loop.
class Invariants {
public:
  explicit Invariants(const mlir::CFGLoop &loop);
  explicit Invariants(ForOp loop);

  bool isOutside(mlir::Value value) const {
    return !holds(value.getParentBlock());
  }
  /// Whether it is outside, or a few steps compute it from what is.
  bool contains(mlir::Value value) { return contains(value, maxDepth); }

private:
  static constexpr unsigned maxDepth = 24;
  bool contains(mlir::Value value, unsigned depth);

  std::function<bool(mlir::Block *)> holds;
  llvm::DenseMap<mlir::Value, bool> known;
};

/// What makes a flat loop `for (counter = start; counter < stop; counter +=
/// step)`, or the like. `stop` and `step` are invariant.
struct Counter {
  mlir::BlockArgument value;
  /// The only ways into the loop, and round it.
  BranchOp enter;
  BranchOp repeat;
  /// It ends the header, which only computes.
  CondBranchOp test;
  /// How the counter compares with `stop` while the loop goes on. If there is
  /// none, that is `Lt` for a positive step and `Gt` for another.
  std::optional<Comparison> goesOn;
  /// It may have a wider type than the counter.
  mlir::OpOperand *stop;
  /// And this a narrower one.
  mlir::OpOperand *step;
  /// A sum, or the subtraction of a constant.
  BinaryOp advance;

  mlir::Value start() { return enter.getOperand(value.getArgNumber()); }
};

std::optional<Counter> findCounter(const mlir::CFGLoop &loop);

} // namespace kjit::kj

#endif // KJIT_DIALECT_ANALYSIS_LOOPS_H
