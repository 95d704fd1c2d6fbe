#include "kjit/Dialect/Analysis/Flow.h"

#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SCCIterator.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

static void appendInOrder(Region &region, SmallVectorImpl<Block *> &blocks) {
  for (Block *block :
       llvm::ReversePostOrderTraversal<Block *>(&region.front())) {
    blocks.push_back(block);
    if (auto loop = dyn_cast<ForOp>(block->back()))
      appendInOrder(loop.getBody(), blocks);
  }
}

SmallVector<Block *> kj::blocksInOrder(Region &region) {
  SmallVector<Block *> blocks;
  appendInOrder(region, blocks);
  return blocks;
}

DenseMap<Value, size_t> kj::numberValues(FuncOp function) {
  DenseMap<Value, size_t> numbers;
  auto add = [&](ValueRange values) {
    for (Value value : values)
      numbers.try_emplace(value, size_t(numbers.size()));
  };
  for (Block *block : blocksInOrder(function.getBody())) {
    add(block->getArguments());
    for (Operation &op : *block)
      add(op.getResults());
  }
  return numbers;
}

DenseSet<Block *> kj::blocksOnCycles(Region &region) {
  DenseSet<Block *> blocks;
  for (auto cycle = llvm::scc_begin(&region.front()); !cycle.isAtEnd();
       ++cycle) {
    if (cycle.hasCycle())
      blocks.insert_range(*cycle);
    for (Block *block : *cycle)
      if (auto loop = dyn_cast<ForOp>(block->back()))
        blocks.insert_range(blocksOnCycles(loop.getBody()));
  }
  return blocks;
}

static Operation *takerOf(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  return argument && argument.getOwner()->isEntryBlock()
             ? argument.getOwner()->getParentOp()
             : nullptr;
}

ForOp kj::loopCountedBy(Value value) {
  auto loop = dyn_cast_if_present<ForOp>(takerOf(value));
  return loop && loop.getCounter() == value ? loop : ForOp();
}

bool kj::isKernelParameter(Value value) {
  auto function = dyn_cast_if_present<FuncOp>(takerOf(value));
  return function && function.isKernel();
}

SmallVector<OpOperand *, 2> kj::sourcesOf(BlockArgument argument) {
  SmallVector<OpOperand *, 2> sources;
  auto addCarried = [&](ForOp loop, unsigned index) {
    sources.push_back(&loop.getInitialMutable()[index]);
    sources.push_back(&loop.getContinue()->getOpOperand(index));
  };
  unsigned index = argument.getArgNumber();
  if (auto loop = dyn_cast_if_present<ForOp>(takerOf(argument)); loop && index)
    addCarried(loop, index - 1);
  for (BlockOperand &edge : argument.getOwner()->getUses()) {
    auto loop = dyn_cast<ForOp>(edge.getOwner());
    if (!loop)
      sources.push_back(&edge.getOwner()->getOpOperand(index));
    else if (edge.getOperandNumber() == 0)
      addCarried(loop, index);
    else
      for (Block &block : loop.getBody())
        if (auto leave = dyn_cast<BreakOp>(block.back());
            leave && leave.getExit() == edge.getOperandNumber())
          sources.push_back(&leave->getOpOperand(index));
  }
  return sources;
}

bool kj::isComputation(Operation *op) {
  return op && op->getNumResults() && !op->getNumRegions() && isPure(op);
}
