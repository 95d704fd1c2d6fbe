#include "Straighten.h"

#include "../Loops/Edits.h"
#include "../Loops/Sizes.h"
#include "MergeChoice.h"
#include "kjit/Dialect/Analysis/Order.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

/// The rounds of a long loop that run together, so that the members' windows
/// overlap.
static constexpr int64_t groupedRounds = 4;
static constexpr uint64_t tooMany = maxMergedAccesses + 1;

/// With all its loops unrolled, but at most `tooMany`.
static uint64_t countAccesses(Region &region, Formulas &formulas) {
  uint64_t count = 0;
  for (Operation &op : region.getOps()) {
    if (auto loop = dyn_cast<ForOp>(op); loop && !loop.getEdge()) {
      std::optional<int64_t> rounds = fixedRounds(loop, formulas);
      count +=
          rounds ? *rounds * countAccesses(loop.getBody(), formulas) : tooMany;
    } else if (isa<LoadOp, StoreOp, AtomicOp>(op)) {
      count += llvm::none_of(op.getOperandTypes(), [](Type type) {
        auto array = dyn_cast<ArrayType>(type);
        return array && array.getSpace() == AddressSpace::Local;
      });
    }
  }
  return std::min(count, tooMany);
}

bool kj::isLong(FuncOp kernel) {
  Formulas formulas(kernel);
  return countAccesses(kernel.getBody(), formulas) == tooMany;
}

bool kj::mayShareInLoop(FuncOp kernel, const Origins &origins) {
  Dependence dependence(kernel, origins);
  return llvm::any_of(outerLoopsOf(kernel.getBody()), [&](ForOp loop) {
    return !loop.getEdge() && !loop.hasBreaks() &&
           !dependence.of(loop).meets(Variation::places) &&
           !collect<LoadOp>(loop).empty();
  });
}

/// Puts a loop over whole groups of rounds before it.
static void groupRounds(ForOp loop) {
  using enum BinaryKind;
  ScalarBuilder b(loop);
  Value start = loop.getStart();
  Value distance = b.binary(Sub, b.binary(Max, loop.getStop(), start), start);
  Value middle = b.binary(
      Add, start, b.binary(And, distance, b.like(start, -groupedRounds)));
  Block *before = loop->getBlock();
  Block *rest = before->splitBlock(loop);
  for (Value carried : loop.getCarried())
    rest->addArgument(carried.getType(), carried.getLoc());
  b.setInsertionPointToEnd(before);
  ForOp groups = startLoop(b, start, middle, b.like(start, groupedRounds),
                           Overflow::never, loop.getInitial(), rest);
  SmallVector<Value> carried(groups.getCarried());
  for (int64_t round = 0; round < groupedRounds; ++round) {
    IRMapping copies;
    Value counter = b.binary(Add, groups.getCounter(), b.like(start, round),
                             /*exact=*/true);
    carried = copyRound(b, loop, counter, carried, copies);
  }
  ContinueOp::create(b, carried);
  loop.getStartMutable().set(middle);
  loop.getInitialMutable().assign(rest->getArguments());
}

static void unrollInnermost(Region &region, FuncOp kernel) {
  Formulas formulas(kernel);
  if (countAccesses(region, formulas) < tooMany)
    return unrollFixedLoops(
        region, maxStraightened - std::min(sizeOf(kernel), maxStraightened));
  for (ForOp loop : outerLoopsOf(region)) {
    if (!outerLoopsOf(loop.getBody()).empty())
      unrollInnermost(loop.getBody(), kernel);
    else if (loop.getDirection() == Direction::up &&
             integerOf(loop.getStep()) == 1 && !loop.hasBreaks() &&
             !loop.getEdge() && canCopy(loop) &&
             sizeOf(loop) * (groupedRounds + 1) <= maxMergedInstructions / 2)
      groupRounds(loop);
  }
}

bool kj::straighten(FuncOp kernel) {
  unrollInnermost(kernel.getBody(), kernel);
  SmallVector<ForOp> loops = allLoopsOf(kernel.getBody());
  bool hasLoops = !llvm::all_of(loops, std::mem_fn(&ForOp::getEdge));
  llvm::for_each(loops, flatten);
  return hasLoops;
}
