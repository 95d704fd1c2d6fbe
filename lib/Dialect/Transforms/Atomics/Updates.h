// The atomics that a kernel may combine, and put off until it ends.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_ATOMICS_UPDATES_H
#define KJIT_LIB_DIALECT_TRANSFORMS_ATOMICS_UPDATES_H

#include "Operator.h"
#include "kjit/Dialect/Analysis/Dependence.h"

namespace kjit::kj {

struct Update {
  Operator how() const { return *Operator::of(atomic); }
  mlir::Value target() const { return AtomicOp(atomic).getArray(); }

  AtomicOp atomic;
  /// That of its element.
  Variation variation;
  /// No formula tells which threads or rounds name the same element.
  bool isIrregular = false;
  /// Its array is the same in the whole grid.
  bool hasOneTarget = false;
  /// The kernel has combined the block's updates by itself.
  bool isForBlock = false;
};

/// Whether it cannot synchronise with another block, another kernel or the
/// host.
bool staysInBlock(mlir::Operation *op);

/// Whether it has atomics, its arrays are disjoint, and all its operations stay
/// in the block.
bool mayPutOffAtomics(FuncOp kernel);

/// Off slices, picks and transposes, so that those of one array name one value.
void takeAtomicsOffViews(FuncOp kernel);

/// Unrolls the short loops whose counters alone pick the elements of a few
/// atomics, as in `min(box, d, p[i, d])`, so that each keeps its element.
void unrollOverElements(FuncOp kernel);

/// Of a kernel that `mayPutOffAtomics`.
llvm::SmallVector<AtomicOp> findCombinable(FuncOp kernel,
                                           const Origins &origins);

llvm::SmallVector<Update> describe(llvm::ArrayRef<AtomicOp> atomics,
                                   const Dependence &dependence,
                                   Formulas &formulas);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_ATOMICS_UPDATES_H
