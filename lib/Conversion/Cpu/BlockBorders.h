#ifndef KJIT_LIB_CONVERSION_CPU_BLOCKBORDERS_H
#define KJIT_LIB_CONVERSION_CPU_BLOCKBORDERS_H

#include "mlir/IR/BuiltinOps.h"

namespace kjit::lowering {

/// Whether no thread can tell where along x one block ends and the next starts:
/// each knows only `blockIdx.x * blockDim.x + threadIdx.x`, and shares no
/// memory with its block. A row of blocks can then run as one wide block.
bool ignoresBlockBorders(mlir::ModuleOp module);

} // namespace kjit::lowering

#endif // KJIT_LIB_CONVERSION_CPU_BLOCKBORDERS_H
