#ifndef KJIT_LIB_CONVERSION_WAITLOOPS_H
#define KJIT_LIB_CONVERSION_WAITLOOPS_H

#include "kjit/Dialect/IR/Ops.h"

namespace kjit::lowering {

/// Finds the loops in which a thread can only wait: no value that it computes
/// from round to round, such as a counter, decides what it does. Once nothing
/// changes memory, such a loop that has not ended never will.
class WaitLoops {
public:
  explicit WaitLoops(mlir::ModuleOp module);

  /// If each round of one starts at `block`, the test that ends it, or else
  /// any branch in it.
  mlir::Operation *testOfLoopAt(mlir::Block *block) const {
    return tests.lookup(block);
  }
  bool isExit(mlir::Block *block) const { return exits.contains(block); }
  bool mayRunWithin(mlir::Operation *op) const;
  /// Whether it changes no memory but with an atomic, and gives the same
  /// whenever memory is the same.
  bool isQuiet(mlir::Operation *op) const;

private:
  void findIn(kj::FuncOp function);
  bool involvesOthers(mlir::Operation *op) const;

  llvm::DenseSet<llvm::StringRef> quietFunctions;
  llvm::DenseSet<llvm::StringRef> functionsThatInvolveOthers;
  llvm::DenseMap<mlir::Block *, mlir::Operation *> tests;
  llvm::DenseSet<mlir::Block *> members;
  llvm::DenseSet<mlir::Block *> exits;
};

} // namespace kjit::lowering

#endif // KJIT_LIB_CONVERSION_WAITLOOPS_H
