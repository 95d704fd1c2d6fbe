#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Analysis/Ownership.h"
#include "kjit/Dialect/Transforms/Passes.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_EXPOSEEXTENTS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

/// Folds as far as that goes, and gives the value that replaces `dim`, if any.
static Value foldFully(DimOp dim) {
  OpBuilder builder(dim);
  SmallVector<Value> results;
  while (succeeded(builder.tryFold(dim, results)) && results.empty())
    continue;
  return results.empty() ? Value() : results.front();
}

namespace {

struct ExposeExtents : kj::impl::ExposeExtentsBase<ExposeExtents> {
  void runOnOperation() override {
    pending = collect<DimOp>(getOperation());
    extents.clear();
    while (!pending.empty()) {
      DimOp dim = pending.pop_back_val();
      Value extent = foldFully(dim);
      auto array = dyn_cast<BlockArgument>(dim.getArray());
      if (!extent && array && holdsReference(array))
        extent = extentOf(array, dim.getAxis());
      if (extent) {
        dim.replaceAllUsesWith(extent);
        dim.erase();
      }
    }
  }

  Value extentOf(BlockArgument array, unsigned axis) {
    Value &extent = extents[{array, axis}];
    if (extent)
      return extent;
    Block *block = array.getOwner();
    extent = block->addArgument(toMLIRType(&getContext(), dtype::int64),
                                array.getLoc());
    for (Block *from : block->getPredecessors()) {
      auto branch = cast<BranchOp>(from->getTerminator());
      OpBuilder builder(branch);
      pending.push_back(DimOp::create(builder, branch.getLoc(),
                                      branch.getOperand(array.getArgNumber()),
                                      axis));
      branch.getValuesMutable().append(pending.back().getResult());
    }
    ++numExposed;
    return extent;
  }

  SmallVector<DimOp> pending;
  DenseMap<std::pair<Value, unsigned>, Value> extents;
};

} // namespace
