#ifndef KJIT_LIB_DIALECT_TRANSFORMS_LOOPS_EXITS_H
#define KJIT_LIB_DIALECT_TRANSFORMS_LOOPS_EXITS_H

#include "kjit/Dialect/Analysis/Loops.h"

#include "mlir/IR/Dominance.h"

namespace kjit::kj {

/// Closes a flat counted loop, so that its blocks can become a region.
class Exits {
public:
  /// Gives each way out a block of its own. Inner loops must come first.
  Exits(mlir::CFGLoop &loop, CondBranchOp test, mlir::CFGLoopInfo &nest);

  /// Makes each value that is used outside an argument of those blocks. Inner
  /// loops must come first, once every loop has its exits. Afterwards the
  /// header's test leads to a block with arguments, which only a `kj.for` may.
  void passValuesOut(mlir::DominanceInfo &dominance);

  /// The first is the header's. Each of the others has one `kj.br` to it.
  llvm::ArrayRef<mlir::Block *> blocks() const { return landings; }

private:
  mlir::Value valueIn(mlir::Block *block, mlir::Value value);
  mlir::Value valueWhenDone(mlir::Value value);
  mlir::Value joinValues(mlir::Block *join, mlir::Value value);

  mlir::CFGLoop *loop;
  mlir::CFGLoopInfo *nest;
  mlir::DominanceInfo *dominance = nullptr;
  llvm::SmallVector<mlir::Block *> landings;
  llvm::DenseMap<std::pair<mlir::Block *, mlir::Value>, mlir::Value> known;
};

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_LOOPS_EXITS_H
