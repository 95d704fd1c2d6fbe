// The CPU device runs the threads along x one after another. With that loop in
// the kernel, the passes on loops can work on it. That takes a kernel whose
// threads neither fail nor wait for each other.

#include "Places.h"
#include "kjit/Dialect/Transforms/Passes.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_LOOPOVERROW
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

namespace {

struct LoopOverRow : kj::impl::LoopOverRowBase<LoopOverRow> {
  void runOnOperation() override {
    using enum BinaryKind;
    ModuleOp module = getOperation();
    FuncOp kernel = onlyKernelOf(module);
    ThreadMapping mapping = mappingOf(module);
    if (!kernel || !factsOf(module).smallGrid || mapping.mergesThreads() ||
        mapping.takesRow || !isPlain(kernel))
      return;

    PlaceReads reads(kernel, 0);
    ForOp loop = repeatKernel(kernel);
    ScalarBuilder b(loop);
    Value first = realPlaceInGrid(b, 0);
    loop.getStartMutable().set(first);
    loop.getStopMutable().set(
        b.binary(Add, first, addParameter(kernel), /*exact=*/true));
    Value block = b.position(Coordinate::block_idx, 0);
    Value blockStart = b.binary(Mul, block, blockSize(b, 0), /*exact=*/true);
    b.setInsertionPointToStart(&loop.getBody().front());
    reads.replace({.inGrid = loop.getCounter(),
                   .thread = b.binary(Sub, loop.getCounter(), blockStart,
                                      /*exact=*/true)});

    mapping.takesRow = true;
    setMapping(module, mapping);
    ++numLooped;
  }
};

} // namespace
