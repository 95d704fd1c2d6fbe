#include "kjit/Dialect/Analysis/Loops.h"

#include "kjit/Dialect/Analysis/Flow.h"

#include "mlir/IR/Dominance.h"
#include "llvm/ADT/SCCIterator.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

bool kj::hasFlatLoop(Region &region) {
  if (region.hasOneBlock())
    return false;
  for (auto part = llvm::scc_begin(&region.front()); !part.isAtEnd(); ++part)
    if (part.hasCycle())
      return true;
  return false;
}

Loops::Loops(FuncOp function) {
  if (hasFlatLoop(function.getBody()))
    info.emplace(DominanceInfo(function).getDomTree(&function.getBody()));
}

SmallVector<CFGLoop *, 4> Loops::all() const {
  return info ? info->getLoopsInPreorder() : SmallVector<CFGLoop *, 4>();
}

Invariants::Invariants(const CFGLoop &loop)
    : holds([&loop](Block *block) { return loop.contains(block); }) {}

Invariants::Invariants(ForOp loop)
    : holds([body = &loop.getBody()](Block *block) {
        return body->isAncestor(block->getParent());
      }) {}

bool Invariants::contains(Value value, unsigned depth) {
  if (isOutside(value))
    return true;
  if (auto found = known.find(value); found != known.end())
    return found->second;
  Operation *op = value.getDefiningOp();
  bool result = depth && isComputation(op) &&
                llvm::all_of(op->getOperands(), [&](Value operand) {
                  return contains(operand, depth - 1);
                });
  return known[value] = result;
}

/// The argument of `header` that `value` is, perhaps in a wider type.
static BlockArgument argumentUnder(Value value, Block *header) {
  if (auto cast = value.getDefiningOp<CastOp>();
      cast && cast.keepsValue() && !cast.getExact())
    value = cast.getInput();
  auto argument = dyn_cast<BlockArgument>(value);
  return argument && argument.getOwner() == header ? argument : nullptr;
}

static bool readTest(Counter &counter, Value condition, Invariants &fixed) {
  auto compare = condition.getDefiningOp<CmpOp>();
  if (!compare || !scalarTypeOf(compare.getLhs().getType()).isInteger() ||
      llvm::is_contained({Comparison::Eq, Comparison::Ne},
                         compare.getComparison()))
    return false;
  bool isMirrored = fixed.contains(compare.getLhs());
  counter.value =
      argumentUnder(compare->getOperand(isMirrored), counter.test->getBlock());
  counter.stop = &compare->getOpOperand(!isMirrored);
  counter.goesOn =
      isMirrored ? mirror(compare.getComparison()) : compare.getComparison();
  return counter.value && !counter.value.getType().isInteger(1) &&
         fixed.contains(counter.stop->get());
}

static Value underKeepingCasts(Value value) {
  while (auto cast = value.getDefiningOp<CastOp>()) {
    if (!cast.keepsValue())
      break;
    value = cast.getInput();
  }
  return value;
}

static bool readAdvance(Counter &counter, Invariants &fixed) {
  Value next = underKeepingCasts(
      counter.repeat.getOperand(counter.value.getArgNumber()));
  Operation *op = next.getDefiningOp();
  if (!isa_and_present<AddOp, SaturatingAddOp, SubOp>(op))
    return false;
  // The ranges may have found that the rounds fit a narrower type.
  if (next.getType() != counter.value.getType() &&
      !(op->hasAttr("exact") &&
        holdsEvery(scalarTypeOf(counter.value.getType()),
                   scalarTypeOf(next.getType()))))
    return false;
  auto isCounter = [&](unsigned index) {
    return underKeepingCasts(op->getOperand(index)) == counter.value;
  };
  bool isFirst = isCounter(0);
  counter.advance = cast<BinaryOp>(op);
  counter.step = &op->getOpOperand(isFirst);
  Value step = counter.step->get();
  if (isa<SubOp>(op))
    return isFirst && step.getType().isSignedInteger() &&
           integerOf(step).value_or(0) > 0;
  return isCounter(!isFirst) && fixed.contains(step);
}

/// `step > 0 ? counter < stop : counter > stop`
static bool readRangeTest(Counter &counter, SelectOp select,
                          Invariants &fixed) {
  Counter down = counter;
  if (!readTest(counter, select.getTrueValue(), fixed) ||
      !readTest(down, select.getFalseValue(), fixed) ||
      counter.goesOn != Comparison::Lt || down.goesOn != Comparison::Gt ||
      counter.value != down.value || counter.stop->get() != down.stop->get() ||
      !readAdvance(counter, fixed) || isa<SubOp>(counter.advance))
    return false;
  counter.goesOn.reset();
  auto ascends = select.getCondition().getDefiningOp<CmpOp>();
  return ascends && ascends.getComparison() == Comparison::Gt &&
         underKeepingCasts(ascends.getLhs()) ==
             underKeepingCasts(counter.step->get()) &&
         integerOf(ascends.getRhs()) == 0;
}

std::optional<Counter> kj::findCounter(const CFGLoop &loop) {
  Block *header = loop.getHeader();
  Block *before = loop.getLoopPredecessor();
  Block *latch = loop.getLoopLatch();
  if (!before || !latch || !header->getNumArguments())
    return std::nullopt;
  Counter counter{.enter = dyn_cast<BranchOp>(before->back()),
                  .repeat = dyn_cast<BranchOp>(latch->back()),
                  .test = dyn_cast<CondBranchOp>(header->back())};
  if (!counter.enter || !counter.repeat || !counter.test ||
      !llvm::all_of(header->without_terminator(),
                    [](Operation &op) { return isComputation(&op); }))
    return std::nullopt;
  bool staysIfTrue = loop.contains(counter.test.getTrueDest());
  if (staysIfTrue == loop.contains(counter.test.getFalseDest()))
    return std::nullopt;

  Invariants fixed(loop);
  Value condition = counter.test.getCondition();
  if (auto select = condition.getDefiningOp<SelectOp>())
    return staysIfTrue && readRangeTest(counter, select, fixed)
               ? std::optional(counter)
               : std::nullopt;
  if (!readTest(counter, condition, fixed) || !readAdvance(counter, fixed))
    return std::nullopt;
  if (!staysIfTrue)
    counter.goesOn = inverse(*counter.goesOn);
  return counter;
}
