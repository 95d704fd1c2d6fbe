#ifndef KJIT_LIB_DIALECT_TRANSFORMS_ATOMICS_OPERATOR_H
#define KJIT_LIB_DIALECT_TRANSFORMS_ATOMICS_OPERATOR_H

#include "../LoopBuilder.h"

namespace kjit::kj {

/// What atomics do to an element, where any order and grouping will do.
struct Operator {
  /// Nothing for an exchange, or for a count that wraps round.
  static std::optional<Operator> of(AtomicOp atomic);

  /// What the atomic applies this operator to.
  static mlir::Value operandOf(ScalarBuilder &b, AtomicOp atomic);

  /// The operand that changes no element. For floats it is -0.0 or a NaN.
  mlir::Value identity(ScalarBuilder &b) const;
  /// One operand that does the work of both.
  mlir::Value combine(ScalarBuilder &b, mlir::Value one,
                      mlir::Value other) const;
  /// The kind of atomic that does as `combine` does.
  AtomicKind combiningKind() const;

  using Element = std::pair<mlir::Value, llvm::SmallVector<mlir::Value, 3>>;
  /// Updates an array at some indices, unless `total` is the identity. So no
  /// element is touched that no thread has named.
  AtomicOp apply(LoopBuilder &b, mlir::Value total,
                 llvm::function_ref<Element()> element) const;

  bool operator==(const Operator &) const = default;

  /// Never `sub`.
  AtomicKind kind;
  ScalarType type;
};

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_ATOMICS_OPERATOR_H
