#include "Operator.h"

#include <limits>

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;
using enum AtomicKind;

std::optional<Operator> Operator::of(AtomicOp atomic) {
  AtomicKind kind = atomic.getKind();
  if (llvm::is_contained({exchange, compare_exchange, increment, decrement},
                         kind))
    return std::nullopt;
  return Operator{kind == sub ? add : kind, scalarTypeOf(atomic.getType())};
}

Value Operator::operandOf(ScalarBuilder &b, AtomicOp atomic) {
  Value value = atomic.getValue();
  if (atomic.getKind() != sub)
    return value;
  return value.getType().isFloat()
             ? NegOp::create(b, value)
             : b.binary(BinaryKind::Sub, b.like(value, 0), value);
}

static BinaryKind binaryOf(AtomicKind kind) {
  switch (kind) {
  case min:
  case nan_min:
    return BinaryKind::Min;
  case max:
  case nan_max:
    return BinaryKind::Max;
  case bit_and:
    return BinaryKind::And;
  case bit_or:
    return BinaryKind::Or;
  case bit_xor:
    return BinaryKind::Xor;
  default:
    return BinaryKind::Add;
  }
}

Value Operator::identity(ScalarBuilder &b) const {
  if (type.isFloat())
    return b.constant(Scalar::ofFloat(
        type, kind == add ? -0.0 : std::numeric_limits<double>::quiet_NaN()));
  BinaryKind binary = binaryOf(kind);
  WideInt value = binary == BinaryKind::Min   ? highestOf(type)
                  : binary == BinaryKind::Max ? lowestOf(type)
                  : binary == BinaryKind::And ? -1
                                              : 0;
  return b.constant(Scalar::ofInteger(type, int64_t(value)));
}

Value Operator::combine(ScalarBuilder &b, Value one, Value other) const {
  return b.binary(binaryOf(kind), one, other);
}

AtomicKind Operator::combiningKind() const {
  return kind == min ? nan_min : kind == max ? nan_max : kind;
}

static Value hasEffect(ScalarBuilder &b, Operator how, Value total) {
  if (how.type.isFloat() && how.kind != add)
    return b.compare(Comparison::Eq, total, total);
  Value identity = how.identity(b);
  if (how.type.isFloat()) {
    Type bits = toMLIRType(b.getContext(),
                           {ScalarType::Kind::Unsigned, how.type.bytes});
    total = BitcastOp::create(b, bits, total);
    identity = BitcastOp::create(b, bits, identity);
  }
  return b.compare(Comparison::Ne, total, identity);
}

AtomicOp Operator::apply(LoopBuilder &b, Value total,
                         function_ref<Element()> element) const {
  AtomicOp atomic;
  b.branchOn(
      hasEffect(b, *this, total),
      [&] {
        auto [array, indices] = element();
        atomic = AtomicOp::create(b, total.getType(), kind, array, indices,
                                  total, Value());
      },
      [] {});
  return atomic;
}
