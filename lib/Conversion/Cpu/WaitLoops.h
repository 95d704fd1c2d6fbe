#ifndef KJIT_LIB_CONVERSION_CPU_WAITLOOPS_H
#define KJIT_LIB_CONVERSION_CPU_WAITLOOPS_H

#include "kjit/Dialect/IR/Ops.h"

namespace kjit::lowering {

/// Whether it is an `ldcv`.
bool isVolatileLoad(mlir::Operation *op);

/// Finds the loops in which a thread may be waiting. Once nothing changes
/// memory, or the values by which such a loop decides what to do, it never
/// ends.
class WaitLoops {
public:
  struct Loop {
    /// The branch that ends it, or else any in it.
    mlir::Operation *test = nullptr;
    /// The deciding values that it computes from round to round. Most have
    /// none; one that backs off has its delay.
    llvm::SmallVector<mlir::Value> state;
  };

  explicit WaitLoops(mlir::ModuleOp module);

  /// Null unless each round of one starts at `block`.
  const Loop *startingAt(mlir::Block *block) const {
    auto found = loops.find(block);
    return found == loops.end() ? nullptr : &found->second;
  }
  bool isExit(mlir::Block *block) const { return exits.contains(block); }
  bool mayRunWithin(mlir::Operation *op) const;
  bool isQuiet(mlir::Operation *op) const { return traitsOf(op).isQuiet; }

private:
  struct Traits {
    void add(Traits other);

    /// It changes no memory but with an atomic, and gives the same whenever
    /// memory is the same.
    bool isQuiet = true;
    bool involvesOthers = false;
    /// In a loop, it lets other threads run.
    bool polls = false;
  };

  Traits traitsOf(mlir::Operation *op) const;
  void findIn(kj::FuncOp function);

  llvm::DenseMap<llvm::StringRef, Traits> functions;
  llvm::DenseMap<mlir::Block *, Loop> loops;
  llvm::DenseSet<mlir::Block *> members;
  llvm::DenseSet<mlir::Block *> exits;
};

} // namespace kjit::lowering

#endif // KJIT_LIB_CONVERSION_CPU_WAITLOOPS_H
