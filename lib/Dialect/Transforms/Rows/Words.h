// Arithmetic on `si32`s, and on the lanes of a whole warp.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_ROWS_WORDS_H
#define KJIT_LIB_DIALECT_TRANSFORMS_ROWS_WORDS_H

#include "kjit/Dialect/IR/ScalarBuilder.h"
#include "kjit/Runtime/Cpu.h"

namespace kjit::kj::words {

inline constexpr int64_t lanes = runtime::warpSize;

inline mlir::Value word(ScalarBuilder &b, int64_t value) {
  return b.constant(Scalar::ofInteger(dtype::int32, int32_t(value)));
}

inline mlir::Value converted(ScalarBuilder &b, mlir::Value value,
                             ScalarType type) {
  return scalarTypeOf(value.getType()) == type ? value : b.cast(value, type);
}

/// `lhs` and a constant of its type.
inline mlir::Value with(ScalarBuilder &b, BinaryKind kind, mlir::Value lhs,
                        int64_t rhs, bool exact = false) {
  return b.binary(kind, lhs, b.like(lhs, rhs), exact);
}

inline mlir::Value is(ScalarBuilder &b, mlir::Value lhs, Comparison comparison,
                      int64_t rhs) {
  return b.compare(comparison, lhs, b.like(lhs, rhs));
}

inline mlir::Value allLanes(ScalarBuilder &b) {
  return b.constant(Scalar::ofInteger(dtype::uint32, UINT32_MAX));
}

/// A local array of rank 0, in the function that holds `user`.
inline mlir::Value addCell(mlir::Operation *user, mlir::Type element) {
  ScalarBuilder entry(&user->getParentOfType<FuncOp>().front().front());
  auto type = ArrayType::get(entry.getContext(), element, 0, Layout::C,
                             AddressSpace::Local, /*owned=*/false);
  return LocalOp::create(entry, type, llvm::ArrayRef<int64_t>());
}

} // namespace kjit::kj::words

#endif // KJIT_LIB_DIALECT_TRANSFORMS_ROWS_WORDS_H
