// What it would mean to compute a temporary array's elements where they are
// read.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_TEMPORARIES_H
#define KJIT_LIB_DIALECT_TRANSFORMS_TEMPORARIES_H

#include "kjit/Dialect/Analysis/Origins.h"

namespace kjit::kj {

/// The users of a temporary, and of the views of it.
struct TemporaryUses {
  explicit TemporaryUses(MaterializeOp temporary);

  llvm::SmallVector<LoadOp> loads;
  llvm::SmallVector<DimOp> dims;
  /// Each after the one that it views.
  llvm::SmallVector<ViewOp> views;
  /// A user that needs storage, if there is one.
  mlir::Operation *other = nullptr;
};

/// An operation between the temporary and a load that may change what its
/// expression reads, if there is one.
mlir::Operation *
findInterference(MaterializeOp temporary, llvm::ArrayRef<LoadOp> loads,
                 llvm::function_ref<const Origins &()> origins);

/// A load that would repeat work worth saving, if there is one.
LoadOp findRepetition(MaterializeOp temporary, llvm::ArrayRef<LoadOp> loads);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_TEMPORARIES_H
