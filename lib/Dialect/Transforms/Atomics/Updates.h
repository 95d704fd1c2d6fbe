// The atomics that a kernel may combine, and put off until it ends.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_ATOMICS_UPDATES_H
#define KJIT_LIB_DIALECT_TRANSFORMS_ATOMICS_UPDATES_H

#include "Operator.h"
#include "kjit/Dialect/Analysis/Dependence.h"

namespace kjit::kj {

struct Update {
  Operator how() const { return *Operator::of(atomic); }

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

/// It takes each of them off its slices, picks and transposes, so that those
/// of one array name the same value.
llvm::SmallVector<AtomicOp> findCombinable(FuncOp kernel,
                                           const Origins &origins);

llvm::SmallVector<Update> describe(llvm::ArrayRef<AtomicOp> atomics,
                                   const Dependence &dependence,
                                   Formulas &formulas);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_ATOMICS_UPDATES_H
