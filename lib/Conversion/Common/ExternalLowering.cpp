// Calls of other compilers' code: the other side of Exports.cpp.

#include "ForeignAbi.h"
#include "kjit/ABI/ArraySlots.h"

using namespace kjit;
using namespace kjit::lowering;

/// As `kernelParameterTypes` has them. An array goes without its owner, so that
/// code with a runtime of its own can never count or free what is ours.
static SmallVector<Value>
argumentsOf(Emitter &e, Value input,
            const std::variant<Parts, Descriptor> &lowered, bool isAddress) {
  if (const auto *parts = std::get_if<Parts>(&lowered))
    return llvm::map_to_vector(*parts, [&](Value part) {
      return part.getType().isInteger(1) ? e.resize(part, e.getI8Type()) : part;
    });
  const auto &array = std::get<Descriptor>(lowered);
  Value data = e.genericAddress(array.data);
  if (isAddress)
    return {data};
  Value size = e.i64(1);
  for (Value extent : array.shape)
    size = LLVM::MulOp::create(e, size, extent);
  ArraySlots slots{array.shape.size()};
  SmallVector<Value> arguments(slots.count());
  arguments[ArraySlots::memInfo] = arguments[ArraySlots::parent] =
      e.zero(e.pointerType());
  arguments[ArraySlots::items] = size;
  arguments[ArraySlots::itemBytes] = e.i64(elementOf(input).bytes);
  arguments[ArraySlots::data] = data;
  for (size_t axis : llvm::seq(slots.rank)) {
    arguments[slots.extent(axis)] = array.shape[axis];
    arguments[slots.stride(axis)] = array.strides[axis];
  }
  return arguments;
}

Value lowering::extendedForC(Emitter &e, Value lowered, Type type) {
  if (!lowered.getType().isInteger() ||
      lowered.getType().getIntOrFloatBitWidth() >= 32)
    return lowered;
  return e.resize(lowered, e.getI32Type(), type.isSignedInteger());
}

SmallVector<Value>
lowering::lowerExternalCall(Emitter &e, Platform &platform,
                            kj::ExternalCallOp op,
                            ArrayRef<std::variant<Parts, Descriptor>> inputs,
                            ArrayRef<Type> resultTypes) {
  bool isC = op.getAbi() == kj::Abi::c;
  SmallVector<Value> arguments;
  int32_t index = 0;
  for (int32_t size : op.getGroups()) {
    SmallVector<Value> members;
    for (int32_t end = index + size; index < end; ++index) {
      Value input = op.getInputs()[index];
      for (Value part :
           argumentsOf(e, input, inputs[index],
                       llvm::is_contained(op.getAddresses(), index)))
        members.push_back(
            isC && size > 1 ? part : extendedForC(e, part, input.getType()));
    }
    if (isC)
      members = {e.pack(members)};
    arguments.append(members);
  }

  ArrayRef<Type> valueTypes = resultTypes.drop_front(!isC);
  Type result = e.packedType(llvm::map_to_vector(valueTypes, [&](Type type) {
    return type.isInteger(1) ? e.getI8Type() : type;
  }));
  SmallVector<Value> results;
  Value packed;
  if (isC) {
    packed = platform.callLinked(op.getCallee(), result, arguments);
  } else {
    // No part needs over 8 bytes, and Numba stores a pointer for `None`.
    Value slot =
        e.allocateInFrame(8 * std::max<int64_t>(int64_t(valueTypes.size()), 1));
    arguments.insert(arguments.begin(), slot);
    results.push_back(
        platform.callLinked(op.getCallee(), e.getI32Type(), arguments));
    if (result)
      packed = LLVM::LoadOp::create(e, result, slot);
  }
  for (auto [value, type] : llvm::zip(e.unpack(packed), valueTypes))
    results.push_back(type.isInteger(1) ? e.isNonZero(value) : value);
  return results;
}
