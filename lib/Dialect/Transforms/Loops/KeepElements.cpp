// Carries an element from round to round, where a loop would read it back.
//
// `out[i] += a[i, k]` becomes a load before the loop and a store after it, and
// `out[k - 1]` becomes what the last round stored to `out[k]`. LLVM does the
// first too, but the passes that follow need to see a loop that only reads.
// Nothing else in the loop may write the element, or tell another thread to
// look at it. Where an index check may end the thread after a store, they stay.

#include "Checks.h"
#include "Edits.h"
#include "kjit/Dialect/Analysis/Accesses.h"
#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Transforms/Passes.h"
#include "kjit/Dialect/Transforms/Remarks.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_KEEPELEMENTS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

/// Each takes a register or two.
static constexpr size_t maxElements = 8;

namespace {

struct Plan {
  ForOp loop;
  /// In their order. The first is a load, and they hold a store.
  SmallVector<Operation *, 2> accesses;
  /// One after the loop stands for them.
  bool dropsStores;
};

class Planner {
public:
  Planner(ForOp loop, const Origins &origins, Accesses &accesses)
      : loop(loop), invariants(loop), origins(origins), accesses(accesses) {}

  void addPlans(SmallVectorImpl<Plan> &plans) {
    for (Block *block : blocksInOrder(loop.getBody()))
      for (Operation &op : *block)
        if (isa<LoadOp, StoreOp>(op))
          touches.push_back(&op);
        else if (!isa<ForOp>(op) && !isPure(&op) && !isIndexCheck(&op))
          return;
    size_t end = plans.size() + maxElements;
    DenseSet<Operation *> seen;
    for (Operation *touch : touches) {
      auto store = dyn_cast<StoreOp>(touch);
      if (!store || plans.size() == end || seen.contains(store) ||
          store.getArray().getType().getSpace() != AddressSpace::Global)
        continue;
      SmallVector<Operation *, 2> rivals;
      for (Operation *op : touches)
        if (origins.mayOverlap(store.getArray(), accesses.of(op)->array))
          rivals.push_back(op);
      seen.insert_range(rivals);
      // In a function that nothing else calls, an array overlaps none.
      if (!rivals.empty() && isa<LoadOp>(rivals.front()))
        addPlan(plans, rivals);
    }
  }

private:
  void addPlan(SmallVectorImpl<Plan> &plans, ArrayRef<Operation *> rivals) {
    auto isFixed = [&](Operation *op) {
      return isInEveryRound(op) && lagsBehind(op, rivals.front(), 0);
    };
    auto first = cast<LoadOp>(rivals.front());
    if (llvm::all_of(first->getOperands(),
                     [&](Value used) { return invariants.contains(used); })) {
      if (llvm::all_of(rivals, isFixed) && needsNoCheck(first, {}))
        plans.push_back(
            {loop, SmallVector<Operation *, 2>(rivals), !mayFailAfterStore()});
      return;
    }
    Operation *store = *llvm::find_if(rivals, llvm::IsaPred<StoreOp>);
    if (llvm::count_if(rivals, llvm::IsaPred<StoreOp>) > 1 ||
        !isInEveryRound(store))
      return;
    for (Operation *load :
         rivals.take_until([&](Operation *op) { return op == store; }))
      if (isInEveryRound(load) && lagsBehind(load, store, 1) &&
          llvm::all_of(
              load->getOperands(),
              [&](Value used) { return isComputableInRound(used, loop); }) &&
          needsNoCheck(load, loop.getCounter()))
        return plans.push_back({loop, {load, store}, false});
  }

  /// Whether a load that is made of invariants and `counter` may go before the
  /// loop's checks.
  bool needsNoCheck(Operation *load, Value counter) {
    Lookahead ahead([&](Value value) {
      return value == counter || invariants.isOutside(value);
    });
    for (Block *block : blocksInOrder(loop.getBody()))
      for (Operation &op : *block)
        ahead.read(&op, /*mayMove=*/&op == load);
    return ahead.take(load);
  }

  /// A check that is the same in each round fails in the first or in none.
  bool mayFailAfterStore() {
    Lookahead ahead([&](Value value) { return invariants.isOutside(value); });
    bool hasStored = false;
    for (Block *block : blocksInOrder(loop.getBody()))
      for (Operation &op : *block) {
        auto load = dyn_cast<LoadOp>(op);
        hasStored |= isa<StoreOp>(op);
        ahead.read(&op, !load || origins.isInvariant(load.getArray()));
        if (isIndexCheck(&op) &&
            (hasStored || !isInEveryRound(&op) || !ahead.take(&op)))
          return true;
      }
    return false;
  }

  bool isInEveryRound(Operation *op) {
    return op->getParentOp() == loop &&
           dominance.dominates(op->getBlock(), loop.getContinue()->getBlock());
  }

  /// Whether `one` touches the element that `other` did so many rounds before.
  bool lagsBehind(Operation *one, Operation *other, int64_t rounds) {
    Access late = *accesses.of(one);
    Access early = *accesses.of(other);
    if (late.array != early.array || !invariants.isOutside(late.array))
      return false;
    return llvm::all_of(
        llvm::zip(late.indices, early.indices), [&](auto indices) {
          auto [behind, ahead] = indices;
          std::optional<Polynomial> stride = accesses.strideAlong(loop, ahead);
          if (!stride || (rounds && !stride->asConstant()))
            return false;
          Polynomial gap =
              ahead - behind - *stride * Polynomial::ofConstant(rounds);
          return gap.terms.empty() &&
                 (gap.isExact || isSmall(late.array.getType(), factsOf(loop)));
        });
  }

  ForOp loop;
  Invariants invariants;
  const Origins &origins;
  Accesses &accesses;
  DominanceInfo dominance;
  /// In an order in which they may run.
  SmallVector<Operation *> touches;
};

} // namespace

/// The loop must run at least once, and have its first exit to itself.
static void apply(const Plan &plan) {
  ForOp loop = plan.loop;
  auto first = cast<LoadOp>(plan.accesses.front());
  ScalarBuilder b(loop);
  IRMapping copies;
  copies.map(loop.getCounter(), loop.getStart());
  Invariants invariants(loop);
  for (Value used : first->getOperands())
    computeBefore(b, used, invariants, copies);
  auto initial = cast<LoadOp>(b.clone(*first, copies));
  kj::remark(first.getLoc(), "element-kept"_diag,
             "this element stays in a register from one round to the next");

  loop.getInitialMutable().append(initial.getResult());
  Value current =
      loop.getBody().addArgument(initial.getType(), initial.getLoc());
  for (Operation *op : plan.accesses) {
    auto store = dyn_cast<StoreOp>(op);
    if (store)
      current = store.getValue();
    else
      op->getResult(0).replaceAllUsesWith(current);
    if (!store || plan.dropsStores)
      op->erase();
  }
  loop.getContinue().getValuesMutable().append(current);
  Value last = loop.getDone()->addArgument(initial.getType(), initial.getLoc());
  b.setInsertionPointToStart(loop.getDone());
  if (plan.dropsStores)
    StoreOp::create(b, initial.getLoc(), last, initial.getArray(),
                    initial.getIndices());
}

static bool readsAndWrites(ForOp loop) {
  auto holds = [&](auto isWanted) {
    return llvm::any_of(loop.getBody().getOps(),
                        [&](Operation &op) { return isWanted(&op); });
  };
  return !loop.hasBreaks() && holds(llvm::IsaPred<LoadOp>) &&
         holds(llvm::IsaPred<StoreOp>) && !hasFlatLoop(loop.getBody());
}

namespace {

struct KeepElements : kj::impl::KeepElementsBase<KeepElements> {
  void runOnOperation() override {
    // The analyses do not follow changes, so all plans come first.
    std::optional<Origins> origins;
    SmallVector<Plan> plans;
    for (FuncOp function : getOperation().getOps<FuncOp>()) {
      auto loops = llvm::filter_to_vector(allLoopsOf(function.getBody()),
                                          readsAndWrites);
      if (loops.empty())
        continue;
      if (!origins)
        origins.emplace(getOperation());
      Dependence dependence(function, *origins);
      Formulas formulas(function);
      Accesses accesses(function, dependence, formulas);
      for (ForOp loop : loops)
        Planner(loop, *origins, accesses).addPlans(plans);
    }
    ForOp guarded;
    for (const Plan &plan : plans) {
      if (std::exchange(guarded, plan.loop) != plan.loop)
        enterOnlyIfRuns(plan.loop);
      apply(plan);
      noteApplied(plan.loop->getParentOfType<FuncOp>(),
                  Optimisation::KeepElements);
      ++numKept;
    }
  }
};

} // namespace
