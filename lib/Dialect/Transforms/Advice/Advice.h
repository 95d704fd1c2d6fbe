// What `--kj-advise` reads from the trace of a warp.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_ADVICE_ADVICE_H
#define KJIT_LIB_DIALECT_TRANSFORMS_ADVICE_ADVICE_H

#include "WarpTrace.h"

namespace kjit::kj {

/// The argument's name in quotes, or "this array".
std::string nameOfArray(const LaunchSketch &launch, int64_t memory);

/// Such as "this barrier", for an operation that forbids a transformation.
const char *describe(mlir::Operation *obstacle);

/// The sectors of global memory that the warp moves, over those that it needs.
double wasteOf(const WarpTrace &trace);

/// Remarks on the accesses that move far more than they use, unless the kernel
/// has much else to do. Says whether any has a stride in global memory.
bool remarkOnStrides(FuncOp kernel, const LaunchSketch &launch,
                     const WarpTrace &trace);

/// Remarks on the atomics in which many threads wait for one element.
void remarkOnContention(FuncOp kernel, const LaunchSketch &launch,
                        const WarpTrace &trace);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_ADVICE_ADVICE_H
