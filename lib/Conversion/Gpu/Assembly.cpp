#include "Assembly.h"

#include "kjit/Support/Text.h"

using namespace kjit;
using namespace kjit::lowering;

Value lowering::assembly(Emitter &e, StringRef text, StringRef constraints,
                         Type result, ValueRange operands,
                         bool hasSideEffects) {
  std::string list =
      (constraints + (constraints.empty() ? "" : ",") + "~{memory}").str();
  auto op = LLVM::InlineAsmOp::create(
      e, result, operands, text, list, hasSideEffects,
      /*is_align_stack=*/false, LLVM::TailCallKind::None, nullptr, nullptr);
  return op.getRes();
}

namespace {
/// The parts of an `ld` or `st` with a cache operator.
struct HintedAccess {
  HintedAccess(Emitter &e, Value array, Value element, StringRef hint)
      : address(element) {
    unsigned bits = elementOf(array).bits();
    bool isGlobal = llvm::cast<kj::ArrayType>(array.getType()).getSpace() ==
                    AddressSpace::Global;
    if (!isGlobal)
      address = e.genericAddress(address);
    suffix =
        ((isGlobal ? ".global." : ".") + hint + ".b" + llvm::Twine(bits)).str();
    // PTX has no 8-bit register.
    word = e.getIntegerType(std::max(bits, 16U));
    constraint = bits == 64 ? "l" : bits == 32 ? "r" : "h";
  }

  Value address;
  std::string suffix;
  Type word;
  std::string constraint;
};
} // namespace

Value lowering::loadWithHint(Emitter &e, Value array, Value address,
                             StringRef hint) {
  HintedAccess access(e, array, address, hint);
  Value word =
      assembly(e, "ld" + access.suffix + " $0, [$1];",
               "=" + access.constraint + ",l", access.word, access.address);
  ScalarType element = elementOf(array);
  return e.bitcast(e.resize(word, e.getIntegerType(element.bits())),
                   e.registerType(element));
}

void lowering::storeWithHint(Emitter &e, Value array, Value address,
                             StringRef hint, Value value) {
  HintedAccess access(e, array, address, hint);
  assembly(e, "st" + access.suffix + " [$0], $1;", "l," + access.constraint, {},
           {access.address, e.resize(e.bitsOf(value), access.word)});
}

/// One instruction without side effects. A register has at least 16 bits.
static Value instruction(Emitter &e, const std::string &name, Type result,
                         Value operand) {
  auto letterOf = [](Type type) {
    unsigned bits = type.getIntOrFloatBitWidth();
    return type.isF32() ? 'f' : bits == 16 ? 'h' : bits == 32 ? 'r' : 'l';
  };
  return LLVM::InlineAsmOp::create(
             e, result, operand, name + " $0, $1;",
             concat('=', letterOf(result), ',', letterOf(operand.getType())),
             /*has_side_effects=*/false, /*is_align_stack=*/false,
             LLVM::TailCallKind::None, LLVM::AsmDialectAttr(),
             mlir::ArrayAttr())
      .getRes();
}

Value lowering::convertFloat16(Emitter &e, Value value, ScalarType from,
                               ScalarType to) {
  ScalarType integer = from.isFloat() ? to : from;
  std::string suffix = concat(integer.isSigned() ? 's' : 'u', integer.bits());
  Type word = e.getIntegerType(std::max(integer.bits(), 16U));
  if (to.isFloat())
    return e.bitcast(instruction(e, "cvt.rn.f16." + suffix, e.getI16Type(),
                                 e.resize(value, word)),
                     e.getF16Type());
  Value whole =
      instruction(e, "cvt.rni." + suffix + ".f16", word, e.bitsOf(value));
  // The instruction saturates, but gives 0 for NaN only in 32 bits or fewer.
  if (to.bytes == 8)
    whole = e.select(
        LLVM::FCmpOp::create(e, LLVM::FCmpPredicate::uno, value, value),
        e.zero(word), whole);
  return e.resize(whole, e.registerType(to));
}

Value lowering::approximateTanh(Emitter &e, Value x) {
  return instruction(e, "tanh.approx.f32", x.getType(), x);
}
