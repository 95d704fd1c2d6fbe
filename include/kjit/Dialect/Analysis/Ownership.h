#ifndef KJIT_DIALECT_ANALYSIS_OWNERSHIP_H
#define KJIT_DIALECT_ANALYSIS_OWNERSHIP_H

#include "kjit/Dialect/IR/Ops.h"

#include "llvm/ADT/SetVector.h"

namespace kjit::kj {

/// The array that `value` is a view of, through any number of views, if that
/// may have an owner. Null for a scalar, and for an array that costs no count.
mlir::Value countedBaseOf(mlir::Value value);

/// Whether `value` starts out with a reference that its function must give up:
/// an allocation, a call's result or a block's argument, of an owned type.
bool holdsReference(mlir::Value value);

/// The value whose reference keeps `value` alive, if this function holds it.
mlir::Value holderOf(mlir::Value value);

using Holders = llvm::SmallSetVector<mlir::Value, 4>;

/// Where the values that hold a reference, or views of them, are yet to be
/// used.
class Liveness {
public:
  explicit Liveness(FuncOp function);

  /// False if the function is past `limits::heldArrays`. The answers below are
  /// then wrong.
  bool isComplete() const { return complete; }

  /// Not the block's own arguments.
  const Holders &atStartOf(mlir::Block *block) const;
  Holders atEndOf(mlir::Block *block) const;
  Holders before(mlir::Operation *op) const;

private:
  llvm::DenseMap<mlir::Block *, Holders> liveIn;
  Holders none;
  bool complete = true;
};

} // namespace kjit::kj

#endif // KJIT_DIALECT_ANALYSIS_OWNERSHIP_H
