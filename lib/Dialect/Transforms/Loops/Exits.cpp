#include "Exits.h"

#include "kjit/Dialect/IR/ScalarBuilder.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

/// Gives a new block of `owner` that lies on the edge, and passes its values
/// on.
static Block *splitEdge(BlockOperand &edge, CFGLoop *owner, CFGLoopInfo &nest) {
  Operation *from = edge.getOwner();
  ScalarBuilder b(from);
  Block *between = b.createBlock(edge.get());
  BranchOp::create(b, isa<BranchOp>(from) ? from->getOperands() : ValueRange(),
                   edge.get());
  if (isa<BranchOp>(from))
    from->setOperands({});
  edge.set(between);
  if (owner)
    owner->addBasicBlockToLoop(between, nest);
  return between;
}

Exits::Exits(CFGLoop &loop, CondBranchOp test, CFGLoopInfo &nest)
    : loop(&loop), nest(&nest) {
  CFGLoop *parent = loop.getParentLoop();
  BlockOperand &ends =
      test->getBlockOperands()[loop.contains(test.getTrueDest())];
  bool isOwn = ends.get()->hasOneUse() && nest.getLoopFor(ends.get()) == parent;
  landings.push_back(isOwn ? ends.get() : splitEdge(ends, parent, nest));

  for (Block *block : llvm::to_vector(llvm::drop_begin(loop.blocks())))
    for (BlockOperand &edge : block->back().getBlockOperands()) {
      if (loop.contains(edge.get()))
        continue;
      Block *last =
          isa<BranchOp>(block->back()) ? block : splitEdge(edge, &loop, nest);
      landings.push_back(
          splitEdge(last->back().getBlockOperands()[0], parent, nest));
    }
}

void Exits::passValuesOut(DominanceInfo &dominators) {
  dominance = &dominators;
  Block *header = loop->getHeader();
  for (BlockArgument argument : header->getArguments())
    known[{landings[0], argument}] =
        landings[0]->addArgument(argument.getType(), argument.getLoc());

  Region *region = header->getParent();
  auto blockOf = [&](OpOperand &use) {
    return region->findAncestorBlockInRegion(*use.getOwner()->getBlock());
  };
  SmallVector<OpOperand *> uses;
  auto noteUses = [&](ValueRange values) {
    for (Value value : values)
      for (OpOperand &use : value.getUses())
        if (!loop->contains(blockOf(use)))
          uses.push_back(&use);
  };
  for (Block *block : loop->blocks()) {
    noteUses(block->getArguments());
    for (Operation &op : *block)
      noteUses(op.getResults());
  }
  // Joining values adds operands, which may move those that are there.
  SmallVector<std::pair<Operation *, unsigned>> places =
      llvm::map_to_vector(uses, [](OpOperand *use) {
        return std::pair(use->getOwner(), use->getOperandNumber());
      });
  for (auto [user, index] : places)
    user->setOperand(index, valueIn(blockOf(user->getOpOperand(index)),
                                    user->getOperand(index)));
}

/// The header only computes, so the first exit can do that again.
Value Exits::valueWhenDone(Value value) {
  if (value.getParentBlock() != loop->getHeader())
    return value;
  if (Value found = known.lookup({landings[0], value}))
    return found;
  Operation *copy = value.getDefiningOp()->clone();
  Block::iterator place = landings[0]->begin();
  for (OpOperand &operand : copy->getOpOperands()) {
    operand.set(valueWhenDone(operand.get()));
    if (Operation *input = operand.get().getDefiningOp();
        input && input->getBlock() == landings[0] &&
        !input->isBeforeInBlock(&*place))
      place = std::next(input->getIterator());
  }
  landings[0]->getOperations().insert(place, copy);
  return known[{landings[0], value}] =
             copy->getResult(cast<OpResult>(value).getResultNumber());
}

Value Exits::joinValues(Block *join, Value value) {
  Value argument = join->addArgument(value.getType(), value.getLoc());
  known[{join, value}] = argument;
  for (BlockOperand *edge :
       llvm::to_vector(llvm::make_pointer_range(join->getUses())))
    if (!isa<BranchOp>(edge->getOwner()))
      splitEdge(*edge, nest->getLoopFor(join), *nest);
  for (Block *from : llvm::to_vector(join->getPredecessors())) {
    Value given = valueIn(from, value);
    cast<BranchOp>(from->back()).getValuesMutable().append(given);
  }
  return argument;
}

Value Exits::valueIn(Block *block, Value value) {
  if (loop->contains(block))
    return value;
  if (landings.size() == 1)
    return valueWhenDone(value);
  while (true) {
    if (block == landings[0])
      return valueWhenDone(value);
    if (Value found = known.lookup({block, value}))
      return found;
    // A block that is not in the tree lies on an edge.
    DominanceInfoNode *node = dominance->getNode(block);
    Block *above =
        node ? node->getIDom()->getBlock() : block->getSinglePredecessor();
    if (loop->contains(above))
      return joinValues(block, value);
    block = above;
  }
}
