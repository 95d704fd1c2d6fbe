// What becomes of a loop's index checks in its copy, which a lane must not
// leave while its warp moves rows.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_ROWS_CHECKS_H
#define KJIT_LIB_DIALECT_TRANSFORMS_ROWS_CHECKS_H

#include "Rounds.h"

namespace kjit::kj {

struct LoopChecks {
  /// Those that hold in all rounds if they do in the first and the last. A warp
  /// in which one does not keeps to the old loop.
  llvm::SmallVector<CheckOp, 2> early;
  /// A lane that fails one of these runs no more rounds, but goes on moving its
  /// warp's rows. It raises the error when the warp is done.
  llvm::SmallVector<CheckOp, 2> late;
};

/// The state of a lane for the late checks. There must be some.
class LateFailure {
public:
  /// The builder stands before the copy.
  LateFailure(ScalarBuilder &b, const Rounds &rounds,
              llvm::ArrayRef<CheckOp> checks);

  mlir::Value emitIsClear(ScalarBuilder &b) const;
  /// Makes a lane that fails in `copy` note why, and leave for `failed`. This
  /// erases `copy`.
  void catchIn(ForOp copy, const mlir::IRMapping &copies,
               mlir::Block *failed) const;
  /// Raises what was noted, if anything.
  void emitRaise(ScalarBuilder &b) const;

private:
  const Rounds &rounds;
  llvm::ArrayRef<CheckOp> checks;
  /// A local word: 0, or the number of the check that failed, from 1.
  mlir::Value which;
  /// A local cell for each of the errors' values that the loop changes.
  llvm::DenseMap<mlir::Value, mlir::Value> cells;
};

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_ROWS_CHECKS_H
