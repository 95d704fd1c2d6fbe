#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Analysis/Origins.h"
#include "kjit/Dialect/Transforms/Passes.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_RESOLVEOVERLAP
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

/// Writing an element early is harmless if no later element reads it: each
/// load is from other memory, or from the very element about to be written.
static bool isDirect(AssignOp assign, const Origins &origins) {
  Region &body = assign.getElemental().getBody();
  return llvm::all_of(body.getOps<LoadOp>(), [&](LoadOp load) {
    bool isIdentical = load.getArray() == assign.getArray() &&
                       llvm::equal(load.getIndices(), body.getArguments());
    return isIdentical ||
           !origins.mayOverlap(assign.getArray(), load.getArray());
  });
}

namespace {

struct ResolveOverlap : kj::impl::ResolveOverlapBase<ResolveOverlap> {
  void runOnOperation() override {
    for (AssignOp assign : collect<AssignOp>(getOperation())) {
      if (isDirect(assign, getAnalysis<Origins>())) {
        assign.setDirect(true);
        ++numDirect;
      }
    }
  }
};

} // namespace
