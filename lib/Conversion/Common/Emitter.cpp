#include "Emitter.h"

using namespace kjit;
using namespace kjit::lowering;

Location Emitter::sourceLocation() const {
  auto place = getLoc()->findInstanceOf<mlir::FileLineColLoc>();
  if (!place)
    return {};
  return {place.getFilename().str(), place.getLine(), place.getColumn()};
}

Type Emitter::registerType(ScalarType type) {
  return type.isInteger() || type.isTime()
             ? getIntegerType(type.bits())
             : kj::toMLIRType(getContext(), type.part());
}

Type Emitter::memoryType(ScalarType type) {
  if (type.isComplex())
    return LLVM::LLVMArrayType::get(registerType(type), 2);
  return type.isBool() ? getI8Type() : registerType(type);
}

Value Emitter::integer(Type type, int64_t value) {
  llvm::APInt bits = llvm::APInt(64, value).trunc(type.getIntOrFloatBitWidth());
  return LLVM::ConstantOp::create(*this, type, getIntegerAttr(type, bits));
}

Value Emitter::resize(Value value, Type to, bool isSigned) {
  if (value.getType() == to)
    return value;
  if (value.getType().getIntOrFloatBitWidth() > to.getIntOrFloatBitWidth())
    return LLVM::TruncOp::create(*this, to, value);
  if (isSigned)
    return LLVM::SExtOp::create(*this, to, value);
  return LLVM::ZExtOp::create(*this, to, value);
}

Value Emitter::bitcast(Value value, Type to) {
  return value.getType() == to ? value
                               : LLVM::BitcastOp::create(*this, to, value);
}

Value Emitter::bitsOf(Value value) {
  return bitcast(value,
                 getIntegerType(value.getType().getIntOrFloatBitWidth()));
}

Value Emitter::genericAddress(Value address) {
  if (address.getType() == pointerType())
    return address;
  return LLVM::AddrSpaceCastOp::create(*this, pointerType(), address);
}

Value Emitter::offsetBytes(Value pointer, Value bytes,
                           LLVM::GEPNoWrapFlags flags) {
  return LLVM::GEPOp::create(*this, pointer.getType(), getI8Type(), pointer,
                             ValueRange(bytes), flags);
}

Type Emitter::packedType(ArrayRef<Type> types) {
  if (types.size() < 2)
    return types.empty() ? Type() : types.front();
  return LLVM::LLVMStructType::getLiteral(getContext(), types);
}

Value Emitter::pack(ArrayRef<Value> values) {
  if (values.size() < 2)
    return values.empty() ? Value() : values.front();
  Value packed = LLVM::PoisonOp::create(
      *this, packedType(llvm::to_vector(ValueRange(values).getTypes())));
  for (auto [index, value] : llvm::enumerate(values))
    packed = LLVM::InsertValueOp::create(*this, packed, value,
                                         ArrayRef(int64_t(index)));
  return packed;
}

SmallVector<Value> Emitter::unpack(Value packed) {
  if (!packed)
    return {};
  auto type = llvm::dyn_cast<LLVM::LLVMStructType>(packed.getType());
  if (!type)
    return {packed};
  SmallVector<Value> values(type.getBody().size());
  for (auto [index, value] : llvm::enumerate(values))
    value = LLVM::ExtractValueOp::create(*this, packed, int64_t(index));
  return values;
}

Value Emitter::intrinsic(const llvm::Twine &name, Type result,
                         ValueRange arguments) {
  mlir::StringAttr fullName = getStringAttr("llvm." + name);
  if (result)
    return LLVM::CallIntrinsicOp::create(*this, result, fullName, arguments)
        .getResults();
  LLVM::CallIntrinsicOp::create(*this, fullName, arguments);
  return {};
}

LLVM::LLVMFuncOp Emitter::declare(StringRef name, Type result,
                                  ArrayRef<Type> parameters,
                                  LLVM::Linkage linkage, bool isVariadic) {
  InsertionGuard guard(*this);
  setInsertionPointToEnd(module.getBody());
  auto type = LLVM::LLVMFunctionType::get(
      result ? result : LLVM::LLVMVoidType::get(getContext()), parameters,
      isVariadic);
  auto function = LLVM::LLVMFuncOp::create(*this, name, type, linkage);
  function.setNoUnwind(true);
  return function;
}

Value Emitter::callExternal(StringRef name, Type result, ValueRange arguments,
                            size_t numFixed) {
  LLVM::LLVMFuncOp &callee = externals[name];
  if (!callee)
    callee = declare(name, result,
                     llvm::to_vector(arguments.take_front(numFixed).getTypes()),
                     LLVM::Linkage::External, numFixed != SIZE_MAX);
  return LLVM::CallOp::create(*this, callee, arguments).getResult();
}

LLVM::LLVMFuncOp Emitter::startFunction(StringRef name, Type result,
                                        ArrayRef<Type> parameters,
                                        LLVM::Linkage linkage) {
  LLVM::LLVMFuncOp function = declare(name, result, parameters, linkage);
  setInsertionPointToEnd(function.addEntryBlock(*this));
  return function;
}

Block *Emitter::addBlock(mlir::TypeRange arguments) {
  Block *block = &getInsertionBlock()->getParent()->emplaceBlock();
  for (Type type : arguments)
    block->addArgument(type, getLoc());
  return block;
}

Value Emitter::constantBytes(StringRef bytes, unsigned addressSpace) {
  LLVM::GlobalOp &global =
      constants[(llvm::Twine(addressSpace) + ":" + bytes).str()];
  if (!global) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(module.getBody());
    global = LLVM::GlobalOp::create(
        *this, LLVM::LLVMArrayType::get(getI8Type(), bytes.size() + 1),
        /*isConstant=*/true, LLVM::Linkage::Internal,
        "kjit$constant" + std::to_string(constants.size()),
        getStringAttr(bytes.str() + '\0'), storageAlignment, addressSpace);
  }
  return LLVM::AddressOfOp::create(*this, global);
}

Value Emitter::allocateInFrame(int64_t bytes, unsigned alignment) {
  InsertionGuard guard(*this);
  setInsertionPointToStart(&getInsertionBlock()->getParent()->front());
  return LLVM::AllocaOp::create(*this, pointerType(),
                                LLVM::LLVMArrayType::get(getI8Type(), bytes),
                                i32(1), std::max(alignment, storageAlignment));
}
