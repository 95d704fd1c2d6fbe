// If a kernel reads no more of its position along x than its place in the grid,
// the CPU device may let `threadIdx.x` run on through a row of blocks. That
// loop is long enough to vectorise, and follows the rows of an array.

#include "Places.h"
#include "kjit/Dialect/Transforms/Passes.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_JOINBLOCKS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

static bool tellsBlocksApart(Operation *op) {
  // An error names its thread, and output shows the order of the threads.
  return seesNeighbours(op) || isa<ReportOp, PrintOp>(op);
}

namespace {

struct JoinBlocks : kj::impl::JoinBlocksBase<JoinBlocks> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto check = [](Operation *op) {
      return tellsBlocksApart(op) ? WalkResult::interrupt()
                                  : WalkResult::advance();
    };
    if (!factsOf(module).smallGrid || module.walk(check).wasInterrupted())
      return;
    SmallVector<std::pair<FuncOp, PlaceReads>, 1> functions;
    for (FuncOp function : module.getOps<FuncOp>())
      if (functions.emplace_back(function, PlaceReads(function, 0))
              .second.seesBlockBorders())
        return;

    // The kernel's own sums may count on `threadIdx.x` being within a block.
    for (auto &[function, reads] : functions) {
      ScalarBuilder b(&function.front().front());
      reads.replace({.inGrid = realPlaceInGrid(b, 0)});
    }
    ThreadMapping mapping = mappingOf(module);
    mapping.joinsBlocks = true;
    setMapping(module, mapping);
    ++numJoined;
  }
};

} // namespace
