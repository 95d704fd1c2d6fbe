#include "ExpressionBody.h"
#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Transforms/Passes.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_FUSEEXPRESSIONS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

/// Barriers, fences, atomics, warp operations and calls all count as writes:
/// another thread's stores may become visible at them.
static bool mayWrite(Operation &op) {
  return !isa<LoadOp, CheckOp, AllocOp, LocalOp, MaterializeOp, ElementalOp,
              ReduceOp>(op) &&
         !isMemoryEffectFree(&op);
}

/// A load from the temporary gives what the body gave when the temporary was
/// made. The body gives the same at the load if nothing that it reads has
/// changed, which is certain if nothing at all was written in between.
static bool canFuse(MaterializeOp temporary) {
  Block *block = temporary->getBlock();
  Operation *lastReader = temporary;
  size_t numLoads = 0;
  for (Operation *user : temporary->getUsers()) {
    if (isa<DimOp>(user))
      continue;
    Operation *reader = block->findAncestorOpInBlock(*user);
    if (!isa<LoadOp>(user) || !reader)
      return false;
    ++numLoads;
    if (lastReader->isBeforeInBlock(reader))
      lastReader = reader;
  }

  // A chain of temporaries that are each read twice would double at each link.
  constexpr size_t maxCopiedOps = 512;
  size_t size =
      temporary.getElemental().getBody().front().getOperations().size();
  if (numLoads > 1 && numLoads * size > maxCopiedOps)
    return false;
  return std::none_of(temporary->getIterator(), lastReader->getIterator(),
                      mayWrite);
}

static void fuse(MaterializeOp temporary) {
  ElementalOp elemental = temporary.getElemental();
  for (Operation *user : llvm::to_vector(temporary->getUsers())) {
    OpBuilder builder(user);
    auto load = dyn_cast<LoadOp>(user);
    user->getResult(0).replaceAllUsesWith(
        load ? applyBody(builder, elemental.getBody(), load.getIndices())
             : elemental.getShape()[cast<DimOp>(user).getAxis()]);
    user->erase();
  }
  temporary.erase();
  if (elemental->use_empty())
    elemental.erase();
}

namespace {

struct FuseExpressions : kj::impl::FuseExpressionsBase<FuseExpressions> {
  void runOnOperation() override {
    for (MaterializeOp temporary : collect<MaterializeOp>(getOperation())) {
      if (canFuse(temporary)) {
        fuse(temporary);
        ++numFused;
      }
    }
  }
};

} // namespace
