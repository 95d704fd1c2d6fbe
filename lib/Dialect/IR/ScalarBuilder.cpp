#include "kjit/Dialect/IR/ScalarBuilder.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

Value ScalarBuilder::constant(const Scalar &value) {
  ScalarType type = value.type();
  if (!type.isComplex())
    return ConstantOp::create(*this, toAttribute(getContext(), value));
  Value real = constant(Scalar::ofFloat(type.part(), value.real()));
  Value imag = constant(Scalar::ofFloat(type.part(), value.imag()));
  return ComplexOp::create(*this, toMLIRType(getContext(), type), real, imag);
}

Value ScalarBuilder::binary(BinaryKind kind, Value lhs, Value rhs, bool exact) {
  switch (kind) {
  case BinaryKind::Add:
    return AddOp::create(*this, lhs, rhs, exact);
  case BinaryKind::Sub:
    return SubOp::create(*this, lhs, rhs, exact);
  case BinaryKind::Mul:
    return MulOp::create(*this, lhs, rhs, exact);
  case BinaryKind::Div:
    return DivOp::create(*this, lhs, rhs);
  case BinaryKind::FloorDiv:
    return FloorDivOp::create(*this, lhs, rhs);
  case BinaryKind::Mod:
    return ModOp::create(*this, lhs, rhs);
  case BinaryKind::And:
    return AndOp::create(*this, lhs, rhs);
  case BinaryKind::Or:
    return OrOp::create(*this, lhs, rhs);
  case BinaryKind::Xor:
    return XorOp::create(*this, lhs, rhs);
  case BinaryKind::Shl:
    return ShlOp::create(*this, lhs, rhs);
  case BinaryKind::Shr:
    return ShrOp::create(*this, lhs, rhs);
  case BinaryKind::Min:
    return MinOp::create(*this, lhs, rhs);
  case BinaryKind::Max:
    return MaxOp::create(*this, lhs, rhs);
  case BinaryKind::SaturatingAdd:
    return SaturatingAddOp::create(*this, lhs, rhs);
  }
  llvm_unreachable("unknown binary operation");
}

Value ScalarBuilder::compare(Comparison comparison, Value lhs, Value rhs) {
  return CmpOp::create(*this, comparison, lhs, rhs);
}

Value ScalarBuilder::select(Value condition, Value ifTrue, Value ifFalse) {
  return SelectOp::create(*this, condition, ifTrue, ifFalse);
}

Value ScalarBuilder::cast(Value value, ScalarType to) {
  return CastOp::create(*this, toMLIRType(getContext(), to), value);
}

Value ScalarBuilder::exactCast(Value value, ScalarType to) {
  return CastOp::create(*this, toMLIRType(getContext(), to), value,
                        !holdsEvery(to, scalarTypeOf(value.getType())));
}

Value ScalarBuilder::like(Value other, WideInt value) {
  return constant(
      Scalar::ofInteger(scalarTypeOf(other.getType()), int64_t(value)));
}

Value ScalarBuilder::both(Value first, Value second) {
  return first ? select(first, second, constant(Scalar::ofBool(false)))
               : second;
}

Value ScalarBuilder::negation(Value condition) {
  return binary(BinaryKind::Xor, condition, constant(Scalar::ofBool(true)));
}

Value ScalarBuilder::position(Coordinate coordinate, unsigned axis) {
  return PositionOp::create(*this, coordinate, axis);
}
