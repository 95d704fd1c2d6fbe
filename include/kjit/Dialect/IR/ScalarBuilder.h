#ifndef KJIT_DIALECT_IR_SCALARBUILDER_H
#define KJIT_DIALECT_IR_SCALARBUILDER_H

#include "kjit/Dialect/IR/Ops.h"

namespace kjit::kj {

/// Builds scalar operations as they are asked for, without folding.
class ScalarBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  /// Inserts before `op`, at its location.
  explicit ScalarBuilder(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  mlir::Value constant(const Scalar &value);
  mlir::Value index(int64_t value) { return constant(Scalar::ofInt64(value)); }
  /// `exact` matters to `Add`, `Sub` and `Mul` alone.
  mlir::Value binary(BinaryKind kind, mlir::Value lhs, mlir::Value rhs,
                     bool exact = false);
  mlir::Value compare(Comparison comparison, mlir::Value lhs, mlir::Value rhs);
  mlir::Value select(mlir::Value condition, mlir::Value ifTrue,
                     mlir::Value ifFalse);
  mlir::Value cast(mlir::Value value, ScalarType to);
  /// For an integer that is known to fit.
  mlir::Value exactCast(mlir::Value value, ScalarType to);
  /// An integer of the type that `other` has.
  mlir::Value like(mlir::Value other, WideInt value);
  /// `second` need have no meaning unless `first` holds. A null `first` does.
  mlir::Value both(mlir::Value first, mlir::Value second);
  mlir::Value negation(mlir::Value condition);
  mlir::Value position(Coordinate coordinate, unsigned axis);
};

} // namespace kjit::kj

#endif // KJIT_DIALECT_IR_SCALARBUILDER_H
