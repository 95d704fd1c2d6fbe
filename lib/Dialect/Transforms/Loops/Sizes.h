// What the transformations that copy code weigh it by.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_LOOPS_SIZES_H
#define KJIT_LIB_DIALECT_TRANSFORMS_LOOPS_SIZES_H

#include "kjit/Dialect/Analysis/Formulas.h"

namespace kjit::kj {

/// About how many instructions it becomes, without those of its regions.
uint64_t ownSize(mlir::Operation *op);
/// With one round of each loop.
uint64_t sizeOf(mlir::Operation *op);

/// The rounds in which a loop's counter covers `distance`, if its step is a
/// constant. It saturates at 2^31.
std::optional<int64_t> roundsOver(ForOp loop, WideInt distance);
/// Those of a loop whose bounds are a constant apart, unless it breaks sooner.
std::optional<int64_t> fixedRounds(ForOp loop, Formulas &formulas);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_LOOPS_SIZES_H
