#include "kjit/Dialect/Analysis/Ownership.h"

using namespace mlir;
using namespace kjit;

static bool hasOwnedType(Value value) {
  auto array = dyn_cast<kj::ArrayType>(value.getType());
  return array && array.getOwned();
}

Value kj::countedBaseOf(Value value) {
  while (auto view = value.getDefiningOp<ViewOp>())
    value = view.getSource();
  return hasOwnedType(value) && !value.getDefiningOp<ZeroOp>() ? value
                                                               : Value();
}

bool kj::holdsReference(Value value) {
  if (!hasOwnedType(value))
    return false;
  if (auto argument = dyn_cast<BlockArgument>(value))
    return !argument.getOwner()->isEntryBlock();
  return isa<AllocOp, CallOp>(value.getDefiningOp());
}
