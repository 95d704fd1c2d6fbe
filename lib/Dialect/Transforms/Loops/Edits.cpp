#include "Edits.h"

#include "Sizes.h"
#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Analysis/Threads.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

SmallVector<ForOp> kj::outerLoopsOf(Region &region) {
  SmallVector<ForOp> loops;
  for (Block &block : region)
    if (auto loop = dyn_cast<ForOp>(block.back()))
      loops.push_back(loop);
  return loops;
}

SmallVector<ForOp> kj::allLoopsOf(Region &region) {
  SmallVector<ForOp> loops;
  for (ForOp loop : outerLoopsOf(region)) {
    loops.append(allLoopsOf(loop.getBody()));
    loops.push_back(loop);
  }
  return loops;
}

bool kj::canCopy(ForOp loop) {
  return !loop.walk([](Operation *op) {
                // Other code may hold a barrier.
                bool mustStay =
                    isCollective(op) ||
                    isa<CallOp, ExternalCallOp, InlinePtxOp, LocalOp, StackOp>(
                        op);
                return mustStay ? WalkResult::interrupt()
                                : WalkResult::advance();
              })
              .wasInterrupted();
}

Block *kj::startBlock(ScalarBuilder &b, Block *next, TypeRange types) {
  return b.createBlock(next, types,
                       SmallVector<mlir::Location>(types.size(), b.getLoc()));
}

ForOp kj::startLoop(ScalarBuilder &b, Value start, Value stop, Value step,
                    Overflow overflow, ValueRange initial, Block *done) {
  auto loop = ForOp::create(b, Direction::up, start, stop, step, overflow,
                            initial, nullptr, /*edge=*/false, done);
  Block *entry =
      b.createBlock(&loop.getBody(), {}, start.getType(), b.getLoc());
  for (Type type : initial.getTypes())
    entry->addArgument(type, b.getLoc());
  return loop;
}

static Value goesOn(ScalarBuilder &b, ForOp loop, Value counter) {
  auto is = [&](Comparison side) {
    return b.compare(side, counter, loop.getStop());
  };
  if (loop.getDirection() != Direction::by_sign)
    return is(loop.getDirection() == Direction::up ? Comparison::Lt
                                                   : Comparison::Gt);
  Value ascends = b.compare(Comparison::Gt, loop.getStep(), b.like(counter, 0));
  Value isBelow = is(Comparison::Lt);
  return b.select(ascends, isBelow, is(Comparison::Gt));
}

Value kj::advance(ScalarBuilder &b, ForOp loop, Value counter) {
  return b.binary(
      loop.getOverflow() == Overflow::saturates ? BinaryKind::SaturatingAdd
                                                : BinaryKind::Add,
      counter, loop.getStep(), loop.getOverflow() == Overflow::never);
}

Operation *kj::speculate(ScalarBuilder &b, Operation *op, IRMapping &copies) {
  Operation *copy = b.clone(*op, copies);
  copy->removeAttr("exact");
  return copy;
}

void kj::protectDivisions(Block &block) {
  DenseSet<Operation *> feeds;
  for (Operation &op : llvm::reverse(block)) {
    bool mayTrap = isa<FloorDivOp, ModOp>(op) &&
                   integerOf(op.getOperand(1)).value_or(0) <= 0;
    if (!mayTrap && !feeds.contains(&op))
      continue;
    op.removeAttr("exact");
    for (Value operand : op.getOperands())
      feeds.insert(operand.getDefiningOp());
  }
}

Value kj::computeBefore(ScalarBuilder &b, Value value,
                        const Invariants &invariants, IRMapping &copies) {
  if (!invariants.isOutside(value) && !copies.contains(value)) {
    Operation *op = value.getDefiningOp();
    for (Value operand : op->getOperands())
      computeBefore(b, operand, invariants, copies);
    speculate(b, op, copies);
  }
  return copies.lookupOrDefault(value);
}

static bool isComputable(Value value, function_ref<bool(Value)> isGiven) {
  constexpr size_t maxSteps = 64;
  SetVector<Value> parts;
  parts.insert(value);
  for (size_t next = 0; next < parts.size(); ++next) {
    if (isGiven(parts[next]))
      continue;
    Operation *op = parts[next].getDefiningOp();
    if (next > maxSteps || !isComputation(op) || isa<PositionOp, LaneOp>(op))
      return false;
    parts.insert_range(op->getOperands());
  }
  return true;
}

bool kj::isComputableInRound(Value value, ForOp loop) {
  Invariants invariants(loop);
  return isComputable(value, [&](Value part) {
    return part == loop.getCounter() || invariants.contains(part);
  });
}

bool kj::isComputableAtEntry(Value value) {
  return isComputable(value, isKernelParameter);
}

Value kj::computeAtEntry(ScalarBuilder &b, Value value, IRMapping &copies) {
  if (Operation *op = value.getDefiningOp(); op && !copies.contains(value)) {
    for (Value operand : op->getOperands())
      computeAtEntry(b, operand, copies);
    speculate(b, op, copies);
  }
  return copies.lookupOrDefault(value);
}

void kj::eraseUnusedComputations(FuncOp function) {
  SmallVector<Block *> blocks = blocksInOrder(function.getBody());
  for (Block *block : llvm::reverse(blocks))
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*block)))
      if (op.use_empty() && isComputation(&op))
        op.erase();
}

CondBranchOp kj::enterOnlyIfRuns(ForOp loop) {
  ScalarBuilder b(loop);
  Block *done = loop.getDone();
  Value runs = goesOn(b, loop, loop.getStart());
  Block *before = loop->getBlock();
  Block *enter = before->splitBlock(loop);
  Block *skip = startBlock(b, done);
  BranchOp::create(b, loop.getInitial(), done);
  Block *after = startBlock(b, done, done->getArgumentTypes());
  BranchOp::create(b, after->getArguments(), done);
  loop->setSuccessor(after, 0);
  b.setInsertionPointToEnd(before);
  return CondBranchOp::create(b, runs, enter, skip);
}

static void replaceByJump(Operation *terminator, Block *dest) {
  ScalarBuilder b(terminator);
  BranchOp::create(b, terminator->getOperands(), dest);
  terminator->erase();
}

SmallVector<Value> kj::copyRound(ScalarBuilder &b, ForOp loop, Value counter,
                                 ValueRange carried, IRMapping &copies) {
  copies.map(loop.getCounter(), counter);
  copies.map(loop.getCarried(), carried);
  Block *before = b.getInsertionBlock();
  loop.getBody().cloneInto(before->getParent(),
                           std::next(before->getIterator()), copies);
  BranchOp::create(b, ValueRange(), copies.lookup(&loop.getBody().front()));
  for (Block &block : loop.getBody())
    if (auto leave = dyn_cast<BreakOp>(block.back()))
      replaceByJump(&copies.lookup(&block)->back(), leave.getDest());

  Block *end = copies.lookup(loop.getContinue()->getBlock());
  SmallVector<Value> next(end->back().getOperands());
  end->back().erase();
  b.setInsertionPointToEnd(end);
  return next;
}

/// Gives the copies of the loops that were within it.
static SmallVector<ForOp> unroll(ForOp loop, int64_t rounds) {
  SmallVector<ForOp> inner;
  ScalarBuilder b(loop.getLoc(), loop.getContext());
  b.setInsertionPointToEnd(loop->getBlock());
  Value counter = loop.getStart();
  SmallVector<Value> carried(loop.getInitial());
  for (int64_t round = 0; round < rounds; ++round) {
    if (std::optional<WideInt> start = integerOf(loop.getStart()))
      counter = b.like(counter, *start + round * *integerOf(loop.getStep()));
    else if (round)
      counter = advance(b, loop, counter);
    IRMapping copies;
    carried = copyRound(b, loop, counter, carried, copies);
    for (ForOp within : outerLoopsOf(loop.getBody()))
      inner.push_back(cast<ForOp>(copies.lookup(within->getBlock())->back()));
  }
  BranchOp::create(b, carried, loop.getDone());
  loop.erase();
  return inner;
}

void kj::unrollFixedLoops(Region &region, uint64_t room) {
  // From the outside, since a counter may bound the loops within.
  for (SmallVector<ForOp> pending = outerLoopsOf(region); !pending.empty();) {
    ForOp loop = pending.pop_back_val();
    Formulas formulas(loop->getParentOfType<FuncOp>());
    std::optional<int64_t> rounds = fixedRounds(loop, formulas);
    if (!rounds || loop.getUnroll() == Unrolling::never ||
        *rounds * sizeOf(loop) > room || !canCopy(loop))
      continue;
    room -= std::max<int64_t>(*rounds - 1, 0) * sizeOf(loop);
    pending.append(unroll(loop, *rounds));
  }
}

/// The old counter becomes the first of the carried values.
void kj::countRounds(ForOp loop, int64_t rounds, bool mayEndSooner) {
  ScalarBuilder b(loop);
  Block *entry = &loop.getBody().front();
  Value counter = loop.getCounter();
  SmallVector<Block *> exits(loop.getExits());
  exits[0] = startBlock(b, exits[0], entry->getArgumentTypes());
  BranchOp::create(b, exits[0]->getArguments().drop_front(), loop.getDone());
  b.setInsertionPoint(loop.getContinue());
  loop.getContinue()->insertOperands(0, advance(b, loop, counter));

  Value round = entry->insertArgument(
      0U, toMLIRType(b.getContext(), dtype::int32), loop.getLoc());
  if (mayEndSooner) {
    Block *body = entry->splitBlock(entry->begin());
    Block *leave = startBlock(b, body);
    BreakOp::create(b, exits.size(), entry->getArguments().drop_front());
    exits.push_back(exits[0]);
    b.setInsertionPointToEnd(entry);
    Value isSure = b.compare(Comparison::Lt, round, b.like(round, rounds - 1));
    CondBranchOp::create(
        b, b.binary(BinaryKind::Or, isSure, goesOn(b, loop, counter)), body,
        leave);
  }

  b.setInsertionPoint(loop);
  SmallVector<Value> initial{loop.getStart()};
  llvm::append_range(initial, loop.getInitial());
  std::array bounds{b.like(round, 0), b.like(round, rounds), b.like(round, 1)};
  auto counted =
      ForOp::create(b, Direction::up, bounds[0], bounds[1], bounds[2],
                    Overflow::never, initial, nullptr, /*edge=*/false, exits);
  counted.setUnroll(Unrolling::fully);
  counted.getBody().takeBody(loop.getBody());
  loop.erase();
}

void kj::flatten(ForOp loop) {
  Region &body = loop.getBody();
  Block *header = &body.front();
  Block *before = loop->getBlock();
  ContinueOp next = loop.getContinue();
  ScalarBuilder b(loop);
  auto jumpToHeader = [&](Value counter, ValueRange carried) {
    SmallVector<Value> values{counter};
    llvm::append_range(values, carried);
    return BranchOp::create(b, values, header);
  };
  jumpToHeader(loop.getStart(), loop.getInitial());
  b.setInsertionPoint(next);
  BranchOp repeat =
      jumpToHeader(advance(b, loop, loop.getCounter()), next.getValues());
  if (loop.getUnroll())
    repeat->setAttr(ForOp::unrollAttribute, loop.getUnrollAttr());
  next.erase();
  for (Block &block : body)
    if (auto leave = dyn_cast<BreakOp>(block.back()))
      replaceByJump(leave, leave.getDest());

  Block *inside = header->splitBlock(header->begin());
  Block *done = loop.getDone();
  if (done->hasOneUse()) {
    for (auto [argument, value] :
         llvm::zip(done->getArguments(), loop.getCarried()))
      argument.replaceAllUsesWith(value);
    done->eraseArguments(0, done->getNumArguments());
  } else {
    done = startBlock(b, done);
    BranchOp::create(b, loop.getCarried(), loop.getDone());
  }
  b.setInsertionPointToEnd(header);
  CondBranchOp::create(b, goesOn(b, loop, loop.getCounter()), inside, done);
  before->getParent()->getBlocks().splice(std::next(before->getIterator()),
                                          body.getBlocks());
  loop.erase();
}
