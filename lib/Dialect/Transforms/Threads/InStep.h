// The code in which merged threads take their common path together.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_THREADS_INSTEP_H
#define KJIT_LIB_DIALECT_TRANSFORMS_THREADS_INSTEP_H

#include "CommonPath.h"
#include "Places.h"

#include "mlir/IR/IRMapping.h"

namespace kjit::kj {

/// One thread's copy of the path.
struct MergedThread {
  /// Copies the value, after those of its operands that have no copy yet.
  mlir::Value copy(ScalarBuilder &b, mlir::Value value);
  void copy(ScalarBuilder &b, mlir::Operation *op);

  const CommonPath &path;
  const PlaceReads &reads;
  Place place;
  mlir::IRMapping copies;
};

/// Whether all members take the path.
mlir::Value emitTest(ScalarBuilder &b, FuncOp kernel,
                     llvm::MutableArrayRef<MergedThread> members);

/// Leaves the builder at the end of an open block, where all have ended. If one
/// fails an early check, nothing has been done yet, and they go to `inTurn`.
void emitInStep(ScalarBuilder &b, llvm::MutableArrayRef<MergedThread> members,
                mlir::Block *inTurn);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_THREADS_INSTEP_H
