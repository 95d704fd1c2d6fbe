// Undoes the `%` and `//` by which a kernel takes a flat index apart.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_THREADS_FLATINDEX_H
#define KJIT_LIB_DIALECT_TRANSFORMS_THREADS_FLATINDEX_H

#include "Traffic.h"

namespace kjit::kj {

/// A distance along x at which threads have neighbouring quotients.
struct FlatStep {
  /// Integers that the kernel could compute first of all. The distance is their
  /// product, or the size of a block if there are none.
  llvm::SmallVector<mlir::Value, 2> divisors;
  Move move;
};

llvm::SmallVector<FlatStep>
findFlatSteps(FuncOp kernel, const Dependence &dependence, Traffic &traffic);

/// Has neighbouring real threads stand for threads that are `step` apart. The
/// launch stays as it is.
void takeFlatStep(FuncOp kernel, const FlatStep &step);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_THREADS_FLATINDEX_H
