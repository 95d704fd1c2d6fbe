// Puts the loads of several rounds of a strided loop in flight at once.
//
// A GPU waits for a load only where it uses the value, so a loop with one load
// in flight runs at the memory's latency and not at its bandwidth. A second
// loop goes first, while a whole batch of rounds remains. It starts with the
// batch's loads, and then does all the rest in the original order. A load may
// go first if every round makes it, and nothing that it passes writes its
// element.
//
// The batch's index checks are tested together, between those loads. A thread
// that fails there leaves for the old loop, before the batch has had an effect.

#include "Checks.h"
#include "Edits.h"
#include "Failures.h"
#include "Sizes.h"
#include "kjit/Dialect/Analysis/Accesses.h"
#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Transforms/Passes.h"
#include "kjit/Dialect/Transforms/Remarks.h"
#include "kjit/Support/Text.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_BATCHLOADS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

/// What a batch may come to: rounds, instructions, and the bytes that its loads
/// hold in registers.
static constexpr uint64_t maxRounds = 8;
static constexpr uint64_t maxInstructions = 400;
static constexpr uint64_t maxBytes = 64;
/// Batches take no function past this, near which LLVM would optimise it less.
static constexpr uint64_t largestFunction = 5000;

static bool isStrided(ForOp loop) { return integerOf(loop.getStep()) != 1; }

/// LLVM's own unrolling serves a loop over neighbouring elements, unless it has
/// checks.
static bool isCandidate(ForOp loop) {
  return loop.getDirection() != Direction::down && !loop.getUnroll() &&
         !loop.getEdge() && !loop.hasBreaks() &&
         sizeOf(loop) * 2 <= maxInstructions && canCopy(loop) &&
         (isStrided(loop) ||
          (holdsIndexCheck(loop) && !touchesLocalArray(loop) &&
           collect<AtomicOp>(loop).empty()));
}

/// Whether a round that starts surely ends, and soon.
static bool isStraight(ForOp loop) {
  return !hasFlatLoop(loop.getBody()) &&
         llvm::all_of(loop.getBody().getOps(), [](Operation &op) {
           return isa<LoadOp, StoreOp, AtomicOp, HintedLoadOp, HintedStoreOp>(
                      op) ||
                  isIndexCheck(&op) || (!op.getNumRegions() && isPure(&op));
         });
}

namespace {

/// Finds the loads and checks that can go before the earlier rounds of a batch.
class EarlyWork {
public:
  EarlyWork(ForOp loop, const Origins &origins, Accesses &accesses)
      : loop(loop), invariants(loop), origins(origins), accesses(accesses) {
    SmallVector<Block *> blocks = blocksInOrder(loop.getBody());
    for (Block *block : blocks)
      for (Operation &op : *block)
        if (!isPure(&op))
          effects.push_back(&op);
    Lookahead ahead([&](Value value) {
      return value == loop.getCounter() || invariants.isOutside(value);
    });
    for (Block *block : blocks) {
      bool isSure = dominance.dominates(block, loop.getContinue()->getBlock());
      for (Operation &op : *block) {
        auto load = dyn_cast<LoadOp>(op);
        ahead.read(&op, isSure && (!load || readsTheSameEarlier(load)));
      }
    }
    for (Operation *op : effects)
      if (isWanted(op))
        ahead.take(op);
    stages = std::move(ahead.stages);
    for (const CheckStage &stage : stages)
      for (Operation *op : stage.ops)
        if (auto load = dyn_cast<LoadOp>(op))
          bytes += std::max<uint64_t>(4, scalarTypeOf(load.getType()).bytes);
  }

  SmallVector<CheckStage, 2> stages;
  uint64_t bytes = 0;

private:
  bool isWanted(Operation *op) {
    // Atomics are better combined in a loop without an early exit.
    if (isIndexCheck(op))
      return llvm::none_of(effects, llvm::IsaPred<AtomicOp>);
    auto isInvariant = [&](Value used) { return invariants.contains(used); };
    return isa<LoadOp>(op) && isStrided(loop) &&
           !llvm::all_of(op->getOperands(), isInvariant);
  }

  bool readsTheSameEarlier(LoadOp load) {
    if (load.getArray().getType().getSpace() != AddressSpace::Global)
      return false;
    if (origins.isInvariant(load.getArray()))
      return true;
    bool comesFirst = true;
    return llvm::all_of(effects, [&](Operation *other) {
      comesFirst &= other != load;
      // Anything else may order this thread's reads after another's writes.
      auto store = dyn_cast<StoreOp>(other);
      if (!store)
        return isa<LoadOp>(other) || isIndexCheck(other);
      return !origins.mayOverlap(store.getArray(), load.getArray()) ||
             missesLaterLoads(store, load, comesFirst);
    });
  }

  /// As in `a[i] += 1`, where each round has its elements to itself.
  bool missesLaterLoads(StoreOp store, LoadOp load, bool storeComesFirst) {
    Access written = *accesses.of(store);
    Access read = *accesses.of(load);
    // In a strided array, two indices may be one element.
    if (written.array != read.array || !invariants.isOutside(read.array) ||
        read.array.getType().getLayout() == Layout::Strided)
      return false;
    bool missesOtherRounds = false;
    bool missesOwnRound = !storeComesFirst;
    for (auto [one, other] : llvm::zip(written.indices, read.indices)) {
      Polynomial distance = one - other;
      std::optional<int64_t> gap =
          distance.isExact ? distance.asConstant() : std::nullopt;
      missesOwnRound |= gap.value_or(0) != 0;
      missesOtherRounds |= gap == 0 && accesses.differsWithCounter(loop, one);
    }
    return missesOtherRounds && missesOwnRound;
  }

  ForOp loop;
  Invariants invariants;
  const Origins &origins;
  Accesses &accesses;
  DominanceInfo dominance;
  /// In an order in which they may run.
  SmallVector<Operation *> effects;
};

struct Plan {
  ForOp loop;
  SmallVector<CheckStage, 2> stages;
  int64_t rounds;
};

} // namespace

/// A whole batch remains while the counter is below this. No counter is, if the
/// step is not positive or a batch's would pass the type's range.
static Value emitLimit(ScalarBuilder &b, ForOp loop, int64_t rounds) {
  using enum BinaryKind;
  Value step = loop.getStep();
  ScalarType type = scalarTypeOf(step.getType());
  Value lowest = b.like(step, lowestOf(type));
  Value ascends = b.compare(Comparison::Gt, step, b.like(step, 0));
  Value isModest =
      b.compare(Comparison::Le, step, b.like(step, highestOf(type) / rounds));
  Value reach = b.binary(Mul, step, b.like(step, rounds - 1));
  Value stop = b.binary(Max, loop.getStop(), b.binary(Add, lowest, reach));
  Value limit = b.binary(Sub, stop, reach);
  return b.select(b.binary(And, ascends, isModest), limit, lowest);
}

/// Moves the rounds' copies of the early work before `first`, which leads to
/// the first round. A batch that fails a check is left.
static void moveAhead(ForOp batches, Operation *first,
                      ArrayRef<CheckStage> stages, ArrayRef<IRMapping> rounds) {
  ScalarBuilder b(first);
  Block *leave = nullptr;
  for (const CheckStage &stage : stages) {
    for (const IRMapping &copies : rounds)
      for (Operation *op : stage.ops)
        copies.lookup(op)->moveBefore(first);
    if (stage.checks.empty())
      continue;
    if (!leave) {
      leave = b.createBlock(&batches.getBody(), batches.getBody().end());
      BreakOp::create(b, 1, batches.getCarried());
    }
    Block *head = first->getBlock();
    Block *next = head->splitBlock(first);
    b.setInsertionPointToEnd(head);
    Value pass;
    for (const IRMapping &copies : rounds)
      for (Operation *check : stage.checks) {
        auto copy = cast<CheckOp>(copies.lookup(check));
        pass = b.both(pass, copy.getCondition());
        copy.erase();
      }
    CondBranchOp::create(b, pass, next, leave);
  }
}

/// The batches carry their counter too, to where the old loop starts.
static void apply(const Plan &plan) {
  ForOp loop = plan.loop;
  ScalarBuilder b(loop);
  Block *before = loop->getBlock();
  Block *rest = before->splitBlock(loop);
  for (BlockArgument argument : loop.getBody().getArguments())
    rest->addArgument(argument.getType(), argument.getLoc());
  SmallVector<Value> carried{loop.getStart()};
  llvm::append_range(carried, loop.getInitial());

  b.setInsertionPointToEnd(before);
  Value limit = emitLimit(b, loop, plan.rounds);
  Value stride =
      b.binary(BinaryKind::Mul, loop.getStep(), b.like(limit, plan.rounds));
  // If LLVM knew that it never wraps, it would keep a pointer in registers for
  // each access of a batch, unless they lie a constant apart.
  Overflow overflow = loop.getOverflow();
  if (overflow == Overflow::never && !constantOf(loop.getStep()))
    overflow = Overflow::wraps;
  ForOp batches =
      startLoop(b, loop.getStart(), limit, stride, overflow, carried, rest);
  Block *loads = b.getInsertionBlock();
  if (llvm::any_of(plan.stages, [](const CheckStage &stage) {
        return !stage.checks.empty();
      }))
    batches = withExit(batches, rest);
  SmallVector<Value> counters{batches.getCounter()};
  while (int64_t(counters.size()) < plan.rounds)
    counters.push_back(b.binary(BinaryKind::Add, counters.back(),
                                loop.getStep(), /*exact=*/true));
  carried.assign(batches.getCarried().begin() + 1, batches.getCarried().end());
  std::vector<IRMapping> rounds(counters.size());
  for (auto [counter, copies] : llvm::zip(counters, rounds))
    carried = copyRound(b, loop, counter, carried, copies);
  carried.insert(carried.begin(), advance(b, batches, batches.getCounter()));
  ContinueOp::create(b, carried);
  moveAhead(batches, &loads->back(), plan.stages, rounds);

  loop.getStartMutable().set(rest->getArgument(0));
  loop.getInitialMutable().assign(rest->getArguments().drop_front());
  loop.setUnroll(Unrolling::never);
  batches.setUnroll(Unrolling::never);
}

namespace {

struct BatchLoads : kj::impl::BatchLoadsBase<BatchLoads> {
  void runOnOperation() override {
    // The analyses do not follow changes, so these come first.
    llvm::MapVector<FuncOp, SmallVector<ForOp>> candidates;
    for (FuncOp function : getOperation().getOps<FuncOp>())
      if (SmallVector<ForOp> loops = prepare(function); !loops.empty())
        candidates[function] = std::move(loops);
    if (candidates.empty())
      return;
    Origins origins(getOperation());
    for (auto &[function, loops] : candidates)
      for (const Plan &plan : planFor(function, loops, origins)) {
        kj::remark(plan.loop->getLoc(), "loads-batched"_diag,
                   concat("this loop starts the loads of ", plan.rounds,
                          " rounds at once"));
        apply(plan);
        noteApplied(function, Optimisation::BatchLoads);
        ++numBatched;
      }
  }

  /// Gives the loops that may be batched, with the short ones in them unrolled.
  static SmallVector<ForOp> prepare(FuncOp function) {
    SmallVector<ForOp> found;
    for (SmallVector<ForOp> pending = outerLoopsOf(function.getBody());
         !pending.empty();) {
      ForOp loop = pending.pop_back_val();
      if (isCandidate(loop)) {
        if (unrolledSize(loop) * 2 <= maxInstructions)
          unrollFixedLoops(loop.getBody(), maxInstructions);
        if (isStraight(loop))
          found.push_back(loop);
      }
      pending.append(outerLoopsOf(loop.getBody()));
    }
    return found;
  }

  /// With one round of its own, and all of each loop within.
  static uint64_t unrolledSize(ForOp loop) {
    uint64_t size = sizeOf(loop);
    Formulas formulas(loop->getParentOfType<FuncOp>());
    for (ForOp inner : outerLoopsOf(loop.getBody()))
      size += fixedRounds(inner, formulas).value_or(maxInstructions) *
                  unrolledSize(inner) -
              sizeOf(inner);
    return std::min(size, maxInstructions);
  }

  static SmallVector<Plan, 2> planFor(FuncOp function, ArrayRef<ForOp> loops,
                                      const Origins &origins) {
    Dependence dependence(function, origins);
    Formulas formulas(function);
    Accesses accesses(function, dependence, formulas);
    SmallVector<Plan, 2> plans;
    uint64_t budget =
        largestFunction - std::min(sizeOf(function), largestFunction);
    for (ForOp loop : loops) {
      EarlyWork early(loop, origins, accesses);
      if (early.stages.empty())
        continue;
      // Over neighbouring elements, a batch is what LLVM would unroll.
      unsigned share = isStrided(loop) ? 1 : 2;
      uint64_t size = sizeOf(loop);
      uint64_t rounds = llvm::bit_floor(std::min(
          {maxRounds / share, maxBytes / std::max<uint64_t>(early.bytes, 1),
           std::min(maxInstructions / share, budget) / size}));
      if (rounds < 2)
        continue;
      budget -= rounds * size;
      plans.push_back({loop, std::move(early.stages), int64_t(rounds)});
    }
    return plans;
  }
};

} // namespace
