#include "kjit/Dialect/IR/Ops.h"
#include "kjit/Types/MathFunctions.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

static_assert(Comparison(Predicate::eq) == Comparison::Eq &&
              Comparison(Predicate::lt) == Comparison::Lt &&
              Comparison(Predicate::ge) == Comparison::Ge);

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

OpFoldResult ZeroOp::fold(FoldAdaptor) {
  if (!getType().isIntOrFloat())
    return {};
  return toAttribute(getContext(),
                     Scalar::ofInt64(0).cast(scalarTypeOf(getType())));
}

bool CastOp::keepsValue() {
  return getInput().getType().isInteger() && getType().isInteger() &&
         (getExact() || holdsEvery(scalarTypeOf(getType()),
                                   scalarTypeOf(getInput().getType())));
}

OpFoldResult CastOp::fold(FoldAdaptor adaptor) {
  ScalarType to = scalarTypeOf(getType());
  ScalarType from = scalarTypeOf(getInput().getType());
  if (from == to)
    return getInput();
  if (auto input = constantOf(adaptor.getInput()))
    return toAttribute(getContext(), input->cast(to));

  // A cast that keeps every integer's value need not come before another.
  auto inner = getInput().getDefiningOp<CastOp>();
  if (!inner || !from.isInteger())
    return {};
  ScalarType original = scalarTypeOf(inner.getInput().getType());
  if (!original.isIntegerOrBool() || !holdsEvery(from, original))
    return {};
  if (original == to)
    return inner.getInput();
  getInputMutable().assign(inner.getInput());
  return getResult();
}

LogicalResult BitcastOp::verify() {
  if (getInput().getType().getIntOrFloatBitWidth() !=
      getType().getIntOrFloatBitWidth())
    return emitOpError("needs two types of one size");
  return success();
}

OpFoldResult BitcastOp::fold(FoldAdaptor) {
  return getInput().getType() == getType() ? getInput() : Value();
}

/// Folds an operation on integers whose right operand is the constant `rhs`.
static OpFoldResult foldIdentity(BinaryOp op, const Scalar &rhs) {
  using enum BinaryKind;
  auto isAnyOf = [&](std::initializer_list<BinaryKind> kinds) {
    return llvm::is_contained(kinds, op.getKind());
  };
  if (!rhs.isTrue()) {
    if (isAnyOf({Add, Sub, Or, Xor, Shl, Shr, SaturatingAdd}))
      return op.getLhs();
    if (isAnyOf({Mul, FloorDiv, Mod, And}))
      return op.getRhs();
  } else if (rhs.type().isBool()) {
    if (isAnyOf({And, Or}))
      return op.getKind() == And ? op.getLhs() : op.getRhs();
  } else if (rhs.asSigned() == 1 && isAnyOf({Mul, FloorDiv})) {
    return op.getLhs();
  }
  return {};
}

OpFoldResult kj::foldBinary(BinaryOp op, Attribute lhs, Attribute rhs) {
  std::optional<Scalar> left = constantOf(lhs);
  std::optional<Scalar> right = constantOf(rhs);
  if (left && right)
    return toAttribute(op.getContext(), evaluate(op.getKind(), *left, *right));
  if (right && !right->type().isFloat())
    return foldIdentity(op, *right);
  using enum BinaryKind;
  if (op.getLhs() == op.getRhs() &&
      llvm::is_contained({And, Or, Min, Max}, op.getKind()))
    return op.getLhs();
  return {};
}

OpFoldResult NegOp::fold(FoldAdaptor adaptor) {
  if (auto input = constantOf(adaptor.getInput()))
    return toAttribute(getContext(), negate(*input));
  if (auto inner = getInput().getDefiningOp<NegOp>())
    return inner.getInput();
  return {};
}

LogicalResult MathOp::verify() {
  const MathFunction *function = findMathFunction(getFunction());
  if (!function)
    return emitOpError("names no known function");
  if (function->arity != getInputs().size())
    return emitOpError("needs ") << function->arity << " operands";
  return success();
}

OpFoldResult CmpOp::fold(FoldAdaptor adaptor) {
  std::optional<Scalar> lhs = constantOf(adaptor.getLhs());
  std::optional<Scalar> rhs = constantOf(adaptor.getRhs());
  // An integer compares with itself as any other does.
  if (getLhs() == getRhs() && getLhs().getType().isInteger())
    lhs = rhs = Scalar::ofInt64(0);
  if (!lhs || !rhs)
    return {};
  return BoolAttr::get(getContext(), evaluate(getComparison(), *lhs, *rhs));
}

OpFoldResult SelectOp::fold(FoldAdaptor adaptor) {
  if (auto condition = constantOf(adaptor.getCondition()))
    return condition->isTrue() ? getTrueValue() : getFalseValue();
  if (getTrueValue() == getFalseValue())
    return getTrueValue();
  return {};
}

OpFoldResult RealOp::fold(FoldAdaptor) {
  auto complex = getInput().getDefiningOp<ComplexOp>();
  return complex ? complex.getReal() : Value();
}

OpFoldResult ImagOp::fold(FoldAdaptor) {
  auto complex = getInput().getDefiningOp<ComplexOp>();
  return complex ? complex.getImag() : Value();
}

OpFoldResult WrapIndexOp::fold(FoldAdaptor adaptor) {
  std::optional<Scalar> index = constantOf(adaptor.getIndex());
  return index && index->asSigned() >= 0 ? getIndex() : Value();
}

void CheckedIndexOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getEager())
    effects.emplace_back(MemoryEffects::Write::get());
}

OpFoldResult CheckedIndexOp::fold(FoldAdaptor) {
  WideInt axis = integerOf(getAxis()).value_or(-1);
  WideInt position = integerOf(getPosition()).value_or(-1);
  bool isInside = axis >= 0 && position >= 0 &&
                  position < integerOf(getShape()[size_t(axis)]).value_or(0);
  return isInside ? getPosition() : Value();
}

LogicalResult CheckedIndexOp::verify() {
  WideInt axis = integerOf(getAxis()).value_or(-1);
  if (axis < -1 || axis >= WideInt(getShape().size()))
    return emitOpError("has no such axis");
  return success();
}
