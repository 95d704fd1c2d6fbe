#ifndef KJIT_DIALECT_IR_OPS_H
#define KJIT_DIALECT_IR_OPS_H

#include "kjit/Types/Arithmetic.h"
#include "kjit/Types/ArrayLayout.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "kjit/Dialect/IR/Dialect.h.inc"
#include "kjit/Dialect/IR/Enums.h.inc"
#define GET_TYPEDEF_CLASSES
#include "kjit/Dialect/IR/Types.h.inc"

#include "kjit/Dialect/IR/Interfaces.h.inc"

namespace kjit::kj {

bool isScalar(mlir::Type type);
/// `type` must be a scalar.
ScalarType scalarTypeOf(mlir::Type type);
mlir::Type toMLIRType(mlir::MLIRContext *context, ScalarType type);

/// Whether each value of the integer or bool type `narrow` is one of `wide`.
inline bool holdsEvery(ScalarType wide, ScalarType narrow) {
  return lowestOf(wide) <= lowestOf(narrow) &&
         highestOf(narrow) <= highestOf(wide);
}

/// The size of a contiguous array.
uint64_t bytesOf(ArrayType type, llvm::ArrayRef<int64_t> shape);

/// Constants are real: a complex one is built from its parts.
mlir::TypedAttr toAttribute(mlir::MLIRContext *context, const Scalar &value);
std::optional<Scalar> constantOf(mlir::Attribute attribute);
std::optional<Scalar> constantOf(mlir::Value value);
/// `value` must be an integer or a bool.
inline std::optional<WideInt> integerOf(mlir::Value value) {
  std::optional<Scalar> known = constantOf(value);
  return known ? std::optional(toWide(*known)) : std::nullopt;
}

mlir::OpFoldResult foldBinary(BinaryOp op, mlir::Attribute lhs,
                              mlir::Attribute rhs);

} // namespace kjit::kj

#define GET_OP_CLASSES
#include "kjit/Dialect/IR/Ops.h.inc"

#endif // KJIT_DIALECT_IR_OPS_H
