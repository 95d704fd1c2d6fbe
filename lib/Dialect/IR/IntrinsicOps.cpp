#include "kjit/Dialect/IR/Ops.h"
#include "kjit/Types/Libdevice.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

LogicalResult LibdeviceOp::verify() {
  auto found = libdeviceFunctions().find(std::string_view(getFunction()));
  if (found == libdeviceFunctions().end())
    return emitOpError("names no function of libdevice");
  auto same = [](TypeRange types, ArrayRef<ScalarType> wanted) {
    return llvm::equal(llvm::map_range(types, scalarTypeOf), wanted);
  };
  if (!same(getOperandTypes(), found->second.parameters) ||
      !same(getResultTypes(), found->second.results))
    return emitOpError("does not have the types of that function");
  return success();
}

LogicalResult InlinePtxOp::verify() {
  StringRef list = getConstraints();
  size_t count = list.empty() ? 0 : list.count(',') + 1;
  if (list.count('=') != getNumResults() ||
      count != getNumResults() + getNumOperands())
    return emitOpError("needs a constraint for each result and operand");
  return success();
}
