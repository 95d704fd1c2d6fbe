// Lets a thread that fails within a counted loop leave it as by a `break`.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_LOOPS_FAILURES_H
#define KJIT_LIB_DIALECT_TRANSFORMS_LOOPS_FAILURES_H

#include "kjit/Dialect/IR/ScalarBuilder.h"

namespace kjit::kj {

/// Whether it is or holds a `kj.check` or a `kj.raise`.
bool holdsFailure(mlir::Operation *root);

/// Gives the loop one more exit. This erases `loop`.
ForOp withExit(ForOp loop, mlir::Block *exit);

/// Replaces the failures of a loop. Where one would fail, the thread runs what
/// `instead` emits for it, and leaves for `failed`, which takes no arguments.
/// This erases `loop`.
void breakOnFailure(
    ForOp loop, mlir::Block *failed,
    llvm::function_ref<void(ScalarBuilder &, mlir::Operation *)> instead);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_LOOPS_FAILURES_H
