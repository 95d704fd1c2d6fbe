// The warp operations that a pass adds behind a test that all lanes are there.
// Unlike a kernel's own, they never count on some lanes having ended.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_THREADS_WHOLEWARP_H
#define KJIT_LIB_DIALECT_TRANSFORMS_THREADS_WHOLEWARP_H

#include "mlir/IR/Operation.h"

namespace kjit::kj {

inline constexpr llvm::StringLiteral wholeWarpAttribute = "kj.whole_warp";

template <typename Op>
Op inWholeWarp(Op op) {
  op->setAttr(wholeWarpAttribute, mlir::UnitAttr::get(op->getContext()));
  return op;
}

inline bool isInWholeWarp(mlir::Operation *op) {
  return op->hasAttr(wholeWarpAttribute);
}

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_THREADS_WHOLEWARP_H
