#ifndef KJIT_LIB_CONVERSION_COMMON_EMITTER_H
#define KJIT_LIB_CONVERSION_COMMON_EMITTER_H

#include "kjit/ABI/PtxLimits.h"
#include "kjit/Dialect/IR/Ops.h"
#include "kjit/Support/Diagnostics.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace kjit::lowering {

namespace LLVM = mlir::LLVM;
using llvm::ArrayRef;
using llvm::SmallVector;
using llvm::StringRef;
using mlir::Block;
using mlir::Operation;
using mlir::Type;
using mlir::Value;
using mlir::ValueRange;

/// Builds the LLVM dialect, and declares what it calls.
class Emitter : public mlir::ImplicitLocOpBuilder {
public:
  explicit Emitter(mlir::ModuleOp module)
      : ImplicitLocOpBuilder(module.getLoc(), module.getContext()),
        module(module) {}

  /// The current line, without its text.
  Location sourceLocation() const;

  LLVM::LLVMPointerType pointerType(unsigned addressSpace = 0) {
    return LLVM::LLVMPointerType::get(getContext(), addressSpace);
  }
  /// In a register; for a complex number, the type of a part.
  Type registerType(ScalarType type);
  /// In memory, where a bool is a byte.
  Type memoryType(ScalarType type);

  Value integer(Type type, int64_t value);
  Value i32(int64_t value) { return integer(getI32Type(), value); }
  Value i64(int64_t value) { return integer(getI64Type(), value); }
  Value zero(Type type) { return LLVM::ZeroOp::create(*this, type); }

  Value compare(LLVM::ICmpPredicate predicate, Value lhs, Value rhs) {
    return LLVM::ICmpOp::create(*this, predicate, lhs, rhs);
  }
  Value isNonZero(Value value) {
    return compare(LLVM::ICmpPredicate::ne, value, zero(value.getType()));
  }
  Value select(Value condition, Value ifTrue, Value ifFalse) {
    return LLVM::SelectOp::create(*this, condition, ifTrue, ifFalse);
  }
  /// Truncates or extends an integer.
  Value resize(Value value, Type to, bool isSigned = false);
  /// A float as the integer of the same bits; an integer as it is.
  Value bitsOf(Value value);
  Value bitcast(Value value, Type to);
  Value genericAddress(Value address);
  Value offsetBytes(Value pointer, Value bytes,
                    LLVM::GEPNoWrapFlags flags = LLVM::GEPNoWrapFlags::none);

  /// One value stands as it is, several make a struct, and none is null.
  Type packedType(ArrayRef<Type> types);
  Value pack(ArrayRef<Value> values);
  SmallVector<Value> unpack(Value packed);

  /// A null `result` stands for void, and gives a null value.
  Value intrinsic(const llvm::Twine &name, Type result, ValueRange arguments);
  /// The function is variadic after its first `numFixed` parameters.
  Value callExternal(StringRef name, Type result, ValueRange arguments,
                     size_t numFixed = SIZE_MAX);
  /// Null until it has been called.
  LLVM::LLVMFuncOp external(StringRef name) const {
    return externals.lookup(name);
  }

  /// Adds a function to the module, and moves to its entry.
  LLVM::LLVMFuncOp startFunction(StringRef name, Type result,
                                 ArrayRef<Type> parameters,
                                 LLVM::Linkage linkage);
  /// Adds a block to the current function, but does not move there.
  Block *addBlock(mlir::TypeRange arguments = {});
  /// The address of a global that holds `bytes` and then a zero.
  Value constantBytes(StringRef bytes, unsigned addressSpace);
  /// Memory in the current function's frame.
  Value allocateInFrame(int64_t bytes, unsigned alignment = 0);

  mlir::ModuleOp module;

private:
  LLVM::LLVMFuncOp declare(StringRef name, Type result,
                           ArrayRef<Type> parameters, LLVM::Linkage linkage,
                           bool isVariadic = false);

  llvm::StringMap<LLVM::LLVMFuncOp> externals;
  llvm::StringMap<LLVM::GlobalOp> constants;
};

} // namespace kjit::lowering

#endif // KJIT_LIB_CONVERSION_COMMON_EMITTER_H
