#include "Reshape.h"

#include "../Loops/Edits.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

bool kj::mayReshape(FuncOp kernel) {
  LaunchFacts facts = factsOf(kernel);
  // Launch bounds and a limit on registers were chosen for the user's block.
  bool hasLimits =
      llvm::any_of(kernel->getDialectAttrs(), [](NamedAttribute limit) {
        return limit.getName().strref().starts_with("nvvm.");
      });
  return facts.span[0] && facts.smallGrid && !hasLimits &&
         !mappingOf(kernel).changesLaunch() && hasRoomForMapping(kernel);
}

SmallVector<unsigned, 3> kj::axesInUse(const LaunchFacts &facts) {
  return llvm::filter_to_vector<3>(
      llvm::seq(3U), [&](unsigned axis) { return facts.span[axis] > 1; });
}

std::array<uint8_t, 3> kj::completeOrder(ArrayRef<unsigned> first) {
  std::array<uint8_t, 3> order;
  auto *next = llvm::copy(first, order.begin());
  for (unsigned axis : llvm::seq(3U))
    if (!llvm::is_contained(first, axis))
      *next++ = axis;
  return order;
}

Reshaping::Reshaping(ScalarBuilder &b, FuncOp kernel,
                     const ThreadMapping &shape)
    : kernel(kernel), shape(shape), facts(factsOf(kernel)) {
  for (Value &blocks : launchedGrid)
    blocks = addParameter(kernel);
  for (auto [size, fixed] : llvm::zip(launchedBlock, facts.block)) {
    size = addParameter(kernel);
    if (fixed)
      size = b.like(size, fixed);
  }
  for (unsigned axis : llvm::seq(3U)) {
    Value zero = b.like(launchedGrid[0], 0);
    threads[axis] =
        shape.block[axis] > 1 ? b.position(Coordinate::thread_idx, axis) : zero;
    Value covered = b.like(zero, shape.block[axis] * shape.tile[axis]);
    firsts[axis] = facts.span[shape.order[axis]] == 1
                       ? zero
                       : scaleAndAdd(b, b.position(Coordinate::block_idx, axis),
                                     covered, threads[axis]);
  }
}

Reshaping::Thread Reshaping::threadAt(ScalarBuilder &b,
                                      std::array<Value, 3> members) const {
  Thread thread;
  for (auto [real, axis] : llvm::enumerate(shape.order)) {
    Value inGrid = firsts[real];
    if (members[real])
      inGrid = scaleAndAdd(b, members[real], b.like(inGrid, shape.block[real]),
                           inGrid);
    thread.places[axis] =
        placeAt(b, inGrid, launchedBlock[axis], launchedGrid[axis]);
    if (facts.span[axis] == 1)
      continue;
    Value count = b.binary(BinaryKind::Mul, launchedGrid[axis],
                           launchedBlock[axis], /*exact=*/true);
    thread.isInLaunch =
        b.both(thread.isInLaunch, b.compare(Comparison::Lt, inGrid, count));
  }
  return thread;
}

void Reshaping::finish() {
  auto module = kernel->getParentOfType<ModuleOp>();
  LaunchFacts real = facts;
  real.block = shape.block;
  real.maxBlockThreads = llvm::product_of(shape.block, 1U);
  for (auto [span, axis] : llvm::zip(real.span, shape.order))
    span = facts.span[axis];
  setFacts(module, real);

  ThreadMapping mapping = mappingOf(module);
  mapping.block = shape.block;
  mapping.order = shape.order;
  mapping.tile = shape.tile;
  mapping.spillsIntoZ =
      real.span[1] == LaunchFacts::longSpan && real.span[2] == 1;
  setMapping(module, mapping);
  eraseUnusedComputations(kernel);
}

void kj::reshape(FuncOp kernel, const ThreadMapping &shape) {
  keepPlaceForErrors(kernel);
  AllPlaceReads reads(kernel);
  Block *entry = &kernel.front();
  Block *code = entry->splitBlock(entry->begin());
  ScalarBuilder b(kernel.getLoc(), kernel.getContext());
  Block *done = b.createBlock(&kernel.getBody(), kernel.getBody().end());
  ReturnOp::create(b, ValueRange());

  b.setInsertionPointToEnd(entry);
  Reshaping reshaping(b, kernel, shape);
  Reshaping::Thread thread = reshaping.threadAt(b);
  CondBranchOp::create(b, thread.isInLaunch, code, done);
  reads.replace(thread.places);
  reshaping.finish();
}
