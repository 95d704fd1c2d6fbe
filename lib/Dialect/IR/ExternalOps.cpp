#include "kjit/Dialect/IR/Ops.h"

using namespace mlir;
using namespace kjit::kj;

LogicalResult ExternalCallOp::verify() {
  if (llvm::any_of(getGroups(), [](int32_t size) { return size < 1; }) ||
      llvm::sum_of(getGroups(), size_t(0)) != getInputs().size())
    return emitOpError("needs each input in one group");
  for (size_t index : getAddresses())
    if (index >= getInputs().size() ||
        !isa<ArrayType>(getInputs()[index].getType()))
      return emitOpError("can pass only an array as an address");
  if (getAbi() == Abi::numba &&
      (getValues().empty() || !getValues()[0].getType().isSignedInteger(32)))
    return emitOpError("gives a status of si32 first, under Numba's ABI");
  return success();
}
