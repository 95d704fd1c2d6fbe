// The dialect's registration, and the code that TableGen writes for it.

#include "kjit/Dialect/IR/Ops.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

#include "kjit/Dialect/IR/Dialect.cpp.inc"
#include "kjit/Dialect/IR/Enums.cpp.inc"
#include "kjit/Dialect/IR/Interfaces.cpp.inc"
#define GET_OP_CLASSES
#include "kjit/Dialect/IR/Ops.cpp.inc"

void KJDialect::initialize() {
  registerTypes();
  addOperations<
#define GET_OP_LIST
#include "kjit/Dialect/IR/Ops.cpp.inc"
      >();
}

Operation *KJDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                          Type, mlir::Location loc) {
  return ConstantOp::create(builder, loc, cast<TypedAttr>(value));
}
