// What the stages after type inference refuse, so that no input exhausts time
// or memory.

#ifndef KJIT_DIALECT_IR_LIMITS_H
#define KJIT_DIALECT_IR_LIMITS_H

#include "kjit/Dialect/IR/Ops.h"

namespace kjit::kj::limits {

/// The operations of a module, with the copies that must be inlined.
inline constexpr size_t operations = 500'000;
/// What a sort counts for, since it expands to about so many.
inline constexpr size_t operationsOfSort = 100;
/// The arrays that a function holds, summed over the starts of its blocks. Each
/// place that can fail starts one, and has to release them all.
inline constexpr size_t heldArrays = 1'000'000;

} // namespace kjit::kj::limits

namespace kjit::kj {

inline size_t countOperations(mlir::Operation *root) {
  size_t count = 0;
  root->walk([&](mlir::Operation *op) {
    // So that checks, which mostly go, decide nothing by size.
    auto isCheck = llvm::IsaPred<CheckedIndexOp>;
    if (isCheck(op) ||
        (mlir::isa<DimOp>(op) && op->hasOneUse() && isCheck(*op->user_begin())))
      return;
    count += mlir::isa<SortOp, ArgsortOp, SortInPlaceOp>(op)
                 ? limits::operationsOfSort
                 : 1;
  });
  return count;
}

} // namespace kjit::kj

#endif // KJIT_DIALECT_IR_LIMITS_H
