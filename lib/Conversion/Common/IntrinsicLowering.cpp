// libdevice, cache hints and inline PTX.

#include "Lowering.h"
#include "kjit/Types/Libdevice.h"

using namespace kjit;
using namespace kjit::lowering;
using llvm::dyn_cast;

void Lowering::lowerHintedLoad(kj::HintedLoadOp op) {
  Value address = elementAddress(op.getArray(), op.getIndices());
  bool polls = op.getHint() == kj::LoadHint::cv && mayRepeat(op);
  parts[op] = {
      platform->hintedLoad(op.getArray(), address, op.getHint(), polls)};
}

void Lowering::lowerHintedStore(kj::HintedStoreOp op) {
  platform->hintedStore(op.getArray(),
                        elementAddress(op.getArray(), op.getIndices()),
                        op.getHint(), scalar(op.getValue()));
}

void Lowering::lowerInlinePtx(kj::InlinePtxOp op) {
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
  SmallVector<Value> results = e.unpack(platform->inlinePtx(
      op.getText(), op.getConstraints(),
      e.packedType(llvm::map_to_vector(types, inRegister)), operands));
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

  SmallVector<Value> results =
      e.unpack(e.callExternal(platform->libdeviceSymbol(op.getFunction()),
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
