#include "kjit/Dialect/Analysis/Dependence.h"

#include "kjit/Dialect/Analysis/Flow.h"

#include "mlir/IR/Dominance.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

static Variation variationOf(Coordinate coordinate, unsigned axis) {
  return coordinate == Coordinate::thread_idx  ? Variation::withThread(axis)
         : coordinate == Coordinate::block_idx ? Variation::withBlock(axis)
                                               : Variation();
}

Variation Dependence::of(Symbol symbol) const {
  return symbol.value ? of(symbol.value)
                      : variationOf(symbol.coordinate, symbol.axis);
}

Variation Dependence::of(ForOp loop) const {
  Variation all = of(loop.getStart()) | of(loop.getStop()) | of(loop.getStep());
  if (loop.hasBreaks())
    for (Block &block : loop.getBody())
      all = all | ofChoice(block.getTerminator());
  return all;
}

Variation Dependence::ofChoice(Operation *terminator) const {
  if (auto branch = dyn_cast<CondBranchOp>(terminator))
    return of(branch.getCondition());
  auto loop = dyn_cast<ForOp>(terminator);
  return loop ? of(loop) : Variation();
}

Variation Dependence::ofResults(Operation *op, const Origins &origins) const {
  if (auto read = dyn_cast<PositionOp>(op))
    return variationOf(read.getCoordinate(), read.getAxis());
  if (isa<LaneOp>(op))
    return Variation::threads;
  Variation all;
  if (auto load = dyn_cast<LoadOp>(op);
      load && (origins.isInvariant(load.getArray()) ||
               load.getArray().getDefiningOp<TableOp>()))
    all = Variation::data;
  else if (!isComputation(op))
    return Variation::anything;
  for (Value operand : op->getOperands())
    all = all | of(operand);
  return all;
}

/// The blocks whose terminators decide by which way `join` is reached: those
/// between it and its immediate dominator. It is among them if it heads a loop.
static SetVector<Block *> findDeciders(Block *join, DominanceInfo &dominance) {
  Block *dominator = dominance.getNode(join)->getIDom()->getBlock();
  SetVector<Block *> deciders;
  deciders.insert(dominator);
  deciders.insert_range(join->getPredecessors());
  for (size_t next = 1; next < deciders.size(); ++next)
    deciders.insert_range(deciders[next]->getPredecessors());
  return deciders;
}

Dependence::Dependence(FuncOp function, const Origins &origins) {
  SmallVector<Block *> blocks = blocksInOrder(function.getBody());
  DominanceInfo dominance(function);
  DenseMap<Block *, SetVector<Block *>> deciders;
  for (Block *block : blocks) {
    for (Value argument : block->getArguments())
      variations[argument] = {};
    for (Operation &op : *block)
      for (Value result : op.getResults())
        variations[result] = {};
    if (block->getNumArguments() && !block->isEntryBlock())
      deciders[block] = findDeciders(block, dominance);
  }

  auto ofArrival = [&](Block *block) {
    if (block == &function.front())
      return function.isKernel() ? Variation() : Variation::anything;
    Variation all = block->isEntryBlock() ? Variation::rounds : Variation();
    for (Block *decider : deciders[block])
      all = all | ofChoice(decider->getTerminator()) |
            (decider == block ? Variation::rounds : Variation());
    return all;
  };
  for (bool grew = true; std::exchange(grew, false);) {
    auto raise = [&](Value value, Variation more) {
      Variation &known = variations[value];
      grew |= (known | more).bits != known.bits;
      known = known | more;
    };
    for (Block *block : blocks) {
      Variation arrival = block->args_empty() ? Variation() : ofArrival(block);
      for (BlockArgument argument : block->getArguments()) {
        raise(argument, arrival);
        if (ForOp loop = loopCountedBy(argument))
          raise(argument, of(loop.getStart()) | of(loop.getStep()));
        for (OpOperand *source : sourcesOf(argument))
          raise(argument, of(source->get()));
      }
      for (Operation &op : *block)
        for (Value result : op.getResults())
          raise(result, ofResults(&op, origins));
    }
  }
}

bool Dependence::isAffine(const Polynomial &formula,
                          const Formulas &formulas) const {
  return llvm::all_of(formula.terms, [&](const auto &term) {
    unsigned moving = 0;
    for (unsigned number : term.first) {
      Symbol symbol = formulas.symbol(number);
      if (symbol.isPlace() || symbol.kind == Symbol::Kind::Counter)
        ++moving;
      else if (of(symbol).meets(Variation::places | Variation::rounds))
        return false;
    }
    return moving <= 1;
  });
}

Dependence::Kind Dependence::kindOf(Value value, Formulas &formulas) const {
  if (!of(value).meets(Variation::places))
    return Kind::SameInGrid;
  if (!of(value).meets(Variation::threads))
    return Kind::SameInBlock;
  auto isAffineInteger = [&](Value part) {
    return isScalar(part.getType()) &&
           scalarTypeOf(part.getType()).isInteger() &&
           isAffine(formulas.of(part), formulas);
  };
  auto compare = value.getDefiningOp<CmpOp>();
  return (compare ? llvm::all_of(compare->getOperands(), isAffineInteger)
                  : isAffineInteger(value))
             ? Kind::Affine
             : Kind::Unknown;
}
