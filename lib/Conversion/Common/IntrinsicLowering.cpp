// libdevice, cache hints and inline PTX.

#include "Lowering.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Types/Libdevice.h"

using namespace kjit;
using namespace kjit::lowering;
using llvm::dyn_cast;

/// No memory access moves across it. The back end makes what has side effects
/// convergent too.
static Value assembly(Emitter &e, StringRef text, StringRef constraints,
                      Type result, ValueRange operands,
                      bool hasSideEffects = false) {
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

void Lowering::lowerHintedLoad(kj::HintedLoadOp op) {
  ScalarType element = elementOf(op.getArray());
  Type type = e.registerType(element);
  Value address = elementAddress(op.getArray(), op.getIndices());
  bool polls = op.getHint() == kj::LoadHint::cv && mayRepeat(op);
  if (!platform->runsPtx()) {
    parts[op] = {LLVM::LoadOp::create(e, type, address, element.bytes,
                                      /*isVolatile=*/true)};
    if (polls)
      platform->afterPoll();
    return;
  }
  HintedAccess access(e, op.getArray(), address, stringifyEnum(op.getHint()));
  Value word =
      assembly(e, "ld" + access.suffix + " $0, [$1];",
               "=" + access.constraint + ",l", access.word, access.address);
  // To `ptxas` it is a weak load, which would be moved out of the loop.
  if (polls)
    platform->fence(kj::FenceScope::block);
  parts[op] = {
      e.bitcast(e.resize(word, e.getIntegerType(element.bits())), type)};
}

void Lowering::lowerHintedStore(kj::HintedStoreOp op) {
  Value value = scalar(op.getValue());
  Value address = elementAddress(op.getArray(), op.getIndices());
  if (!platform->runsPtx()) {
    LLVM::StoreOp::create(e, value, address, elementOf(op.getArray()).bytes,
                          /*isVolatile=*/true);
    return;
  }
  HintedAccess access(e, op.getArray(), address, stringifyEnum(op.getHint()));
  assembly(e, "st" + access.suffix + " [$0], $1;", "l," + access.constraint, {},
           {access.address, e.resize(e.bitsOf(value), access.word)});
}

void Lowering::lowerInlinePtx(kj::InlinePtxOp op) {
  if (!platform->runsPtx())
    throw Error("needs-gpu"_diag, e.sourceLocation(),
                "the CPU device cannot run PTX; use the CUDA device, or write "
                "this in Python");
  // LLVM has no constraint that takes a 16-bit float.
  auto inRegister = [&](Type type) -> Type {
    return type.isFloat(16) ? e.getI16Type() : type;
  };
  SmallVector<Value> operands;
  for (Value input : op.getInputs())
    operands.push_back(
        llvm::isa<kj::ArrayType>(input.getType())
            ? e.genericAddress(descriptor(input).data)
            : e.bitcast(scalar(input), inRegister(scalar(input).getType())));
  SmallVector<Type> types = partTypes(op.getResultTypes());
  SmallVector<Value> results =
      e.unpack(assembly(e, op.getText(), op.getConstraints(),
                        e.packedType(llvm::map_to_vector(types, inRegister)),
                        operands, /*hasSideEffects=*/true));
  for (auto [result, type] : llvm::zip(results, types))
    result = e.bitcast(result, type);
  bind(op.getValues(), results);
}

void Lowering::lowerLibdevice(kj::LibdeviceOp op) {
  bool returnsVoid =
      libdeviceFunctions().at(op.getFunction().str()).returnsVoid;
  SmallVector<Type> types = partTypes(op.getResultTypes());
  ArrayRef<Type> stored = ArrayRef(types).drop_front(!returnsVoid);
  SmallVector<Value> arguments = flatten(op.getInputs());
  for (Type type : stored)
    arguments.push_back(e.allocateInFrame(type.getIntOrFloatBitWidth() / 8));

  StringRef prefix = platform->runsPtx() ? "__nv_" : hostLibdevicePrefix;
  SmallVector<Value> results =
      e.unpack(e.callExternal((prefix + op.getFunction()).str(),
                              returnsVoid ? Type() : types[0], arguments));
  for (auto [type, slot] :
       llvm::zip(stored, ArrayRef(arguments).take_back(stored.size())))
    results.push_back(LLVM::LoadOp::create(e, type, slot));
  bind(op.getValues(), results);
}

bool Lowering::lowerIntrinsic(Operation *op) {
  if (auto call = dyn_cast<kj::LibdeviceOp>(op))
    lowerLibdevice(call);
  else if (auto load = dyn_cast<kj::HintedLoadOp>(op))
    lowerHintedLoad(load);
  else if (auto store = dyn_cast<kj::HintedStoreOp>(op))
    lowerHintedStore(store);
  else if (auto ptx = dyn_cast<kj::InlinePtxOp>(op))
    lowerInlinePtx(ptx);
  else
    return false;
  return true;
}
