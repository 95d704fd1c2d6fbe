#include "Edits.h"
#include "kjit/Dialect/Transforms/Passes.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_FLATTENLOOPS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

namespace {

struct FlattenLoops : kj::impl::FlattenLoopsBase<FlattenLoops> {
  void runOnOperation() override {
    SmallVector<ForOp> loops = allLoopsOf(getOperation().getBody());
    if (loops.empty())
      return;
    llvm::for_each(loops, flatten);
    // Such as the exits of a loop that was unrolled to nothing.
    IRRewriter rewriter(&getContext());
    (void)eraseUnreachableBlocks(rewriter, getOperation().getBody());
  }
};

} // namespace
