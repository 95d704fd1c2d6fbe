#include "CommonPath.h"

#include "../Loops/Sizes.h"
#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Analysis/Threads.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

/// The most instructions that may follow a fork.
static constexpr uint64_t maxTail = 100;

static unsigned accessesOf(Block *block) {
  return llvm::count_if(*block, llvm::IsaPred<LoadOp, StoreOp, AtomicOp>);
}

/// The blocks after `head`, which are among the `later` ones. There are none if
/// they are too long, hold a loop, or have no atomic.
static SmallVector<Block *> findTail(Block *head, ArrayRef<Block *> later) {
  SmallPtrSet<Block *, 8> awaited(llvm::from_range, head->getSuccessors());
  SmallVector<Block *> tail;
  uint64_t size = 0;
  bool hasAtomic = false;
  for (Block *block : later) {
    if (!awaited.erase(block))
      continue;
    tail.push_back(block);
    awaited.insert_range(block->getSuccessors());
    for (Operation &op : *block) {
      size += ownSize(&op);
      hasAtomic |= isa<AtomicOp>(op);
    }
    if (size > maxTail || isa<ForOp, ContinueOp>(block->back()))
      return {};
  }
  return hasAtomic && awaited.empty() ? tail : SmallVector<Block *>();
}

static bool dividesWidely(Operation *op) {
  constexpr int shortestRow = 32;
  return isa_and_present<FloorDivOp, ModOp>(op) &&
         integerOf(op->getOperand(1)).value_or(shortestRow) >= shortestRow;
}

namespace {

class PathFinder {
public:
  PathFinder(FuncOp kernel, const Dependence &dependence, Formulas &formulas)
      : dependence(dependence), formulas(formulas) {
    // In this order, a successor that has no score yet closes a loop.
    SmallVector<Block *> blocks = blocksInOrder(kernel.getBody());
    for (size_t index = blocks.size(); index--;)
      score(blocks[index], ArrayRef(blocks).drop_front(index + 1));
  }

  struct Step {
    /// Null where the path ends.
    Block *next = nullptr;
    /// From here to the end.
    unsigned accesses = 0;
    SmallVector<Block *> tail;
  };
  /// For each block from which a path leads to the end.
  DenseMap<Block *, Step> steps;

private:
  void score(Block *block, ArrayRef<Block *> later) {
    auto branch = dyn_cast<CondBranchOp>(block->back());
    Step step;
    if (auto loop = dyn_cast<ForOp>(block->back()))
      return score(loop);
    if (branch && !isGuard(branch.getCondition()) &&
        !followsRounds(branch.getCondition())) {
      step = {nullptr, accessesOf(block), findTail(block, later)};
      for (Block *part : step.tail)
        step.accesses += accessesOf(part);
      if (!step.tail.empty())
        steps[block] = step;
      return;
    }
    for (Block *next : block->getSuccessors())
      if (auto found = steps.find(next);
          found != steps.end() && !(branch && isRare(branch, next)) &&
          (!step.next || found->second.accesses > step.accesses))
        step = {next, found->second.accesses};
    step.accesses += accessesOf(block);
    if (step.next || isa<ReturnOp, ContinueOp>(block->back()))
      steps[block] = step;
  }

  void score(ForOp loop) {
    auto round = steps.find(&loop.getBody().front());
    auto rest = steps.find(loop.getDone());
    if (round != steps.end() && rest != steps.end() && !loop.hasBreaks() &&
        !dependence.of(loop).meets(Variation::places)) {
      unsigned accesses = accessesOf(loop->getBlock()) +
                          round->second.accesses + rest->second.accesses;
      steps[loop->getBlock()] = {loop.getDone(), accesses};
    }
  }

  /// Whether it would be a guard but for counters, with which it only rises or
  /// only falls; or joins such conditions.
  bool followsRounds(Value condition) {
    Variation variation = dependence.of(condition);
    if (variation.meets(Variation::data) || !variation.meets(Variation::places))
      return false;
    Operation *op = condition.getDefiningOp();
    if (isa_and_present<SelectOp, XorOp>(op))
      return llvm::all_of(op->getOperands(), [&](Value part) {
        return isGuard(part) || followsRounds(part);
      });
    SmallVector<Polynomial, 2> margins = formulas.marginsOf(condition, true);
    return margins.size() == 1 &&
           llvm::all_of(margins[0].symbols(), [&](unsigned number) {
             Symbol symbol = formulas.symbol(number);
             return symbol.kind == Symbol::Kind::Counter
                        ? margins[0].linearIn(number).has_value()
                        : !symbol.value || isGuard(symbol.value);
           });
  }

  /// As the body of `if i == 0` is.
  bool isRare(CondBranchOp branch, Block *next) const {
    auto test = branch.getCondition().getDefiningOp<CmpOp>();
    return test && dependence.of(test.getResult()).meets(Variation::places) &&
           test.getComparison() ==
               (branch.getTrueDest() == next ? Comparison::Eq : Comparison::Ne);
  }

  /// Whether positions and parameters decide it, in a way that seldom differs
  /// between neighbours: by sums, products, clamps and comparisons, and as a
  /// flat index is taken apart.
  bool isGuard(Value value) {
    Variation variation = dependence.of(value);
    if (variation.meets(Variation::data | Variation::rounds))
      return false;
    if (!variation.meets(Variation::places))
      return true;
    // A value that is its own symbol has no formula.
    if (auto [known, isNew] = guards.try_emplace(value, false); !isNew)
      return known->second;
    Operation *op = value.getDefiningOp();
    bool result = false;
    if (isa_and_present<CmpOp, SelectOp, MinOp, MaxOp>(op) ||
        dividesWidely(op) ||
        (isa_and_present<AndOp, OrOp, XorOp>(op) &&
         value.getType().isInteger(1)))
      result = llvm::all_of(op->getOperands(),
                            [&](Value used) { return isGuard(used); });
    else if (value.getType().isInteger() && !value.getType().isInteger(1))
      result = llvm::all_of(formulas.of(value).symbols(), [&](unsigned number) {
        Value part = formulas.symbol(number).value;
        return !part || isGuard(part);
      });
    return guards[value] = result;
  }

  const Dependence &dependence;
  Formulas &formulas;
  DenseMap<Value, bool> guards;
};

} // namespace

namespace {

/// Writes down the path that a `PathFinder` has chosen.
class PathWriter {
public:
  PathWriter(PathFinder &finder, const Dependence &dependence)
      : finder(finder), dependence(dependence) {}

  /// Fails if no thread would take it, or if that cannot be tested first.
  bool follow(Block *block) {
    while (block) {
      PathFinder::Step step = finder.steps[block];
      finder.steps.erase(block);
      for (Operation &op : block->without_terminator())
        add(&op);
      if (!leave(block->getTerminator(), step))
        return false;
      block = step.next;
    }
    return true;
  }

  CommonPath path;

private:
  void add(Operation *op) {
    path.ops.push_back(op);
    if (llvm::any_of(op->getOperands(),
                     [&](Value used) { return comesFromLoop(used); }))
      fromLoops.insert_range(op->getResults());
  }

  bool comesFromLoop(Value value) const {
    return fromLoops.contains(path.arguments.lookup_or(value, value));
  }

  bool leave(Operation *end, const PathFinder::Step &step) {
    if (!step.tail.empty()) {
      path.fork = cast<CondBranchOp>(end);
      path.tail = step.tail;
    } else if (auto branch = dyn_cast<CondBranchOp>(end)) {
      auto loop = dyn_cast<ForOp>(end->getParentOp());
      return hasKnownEnds(loop) &&
             addGuard({branch.getCondition(), branch.getTrueDest() == step.next,
                       loop});
    } else if (auto loop = dyn_cast<ForOp>(end)) {
      path.ops.push_back(loop);
      fromLoops.insert_range(loop.getDone()->getArguments());
      return follow(&loop.getBody().front());
    } else if (isa<ContinueOp>(end)) {
      path.ops.push_back(end);
    } else if (step.next) {
      for (auto [argument, value] :
           llvm::zip(step.next->getArguments(), end->getOperands()))
        path.arguments[argument] = path.arguments.lookup_or(value, value);
    }
    return true;
  }

  /// And so have those around it.
  bool hasKnownEnds(ForOp loop) const {
    for (; loop; loop = loop->getParentOfType<ForOp>())
      if (loop.getDirection() != Direction::up ||
          integerOf(loop.getStep()).value_or(0) <= 0 ||
          loop.getOverflow() == Overflow::wraps ||
          dependence.of(loop).meets(Variation::data | Variation::rounds) ||
          comesFromLoop(loop.getStart()) || comesFromLoop(loop.getStop()))
        return false;
    return true;
  }

  bool addGuard(CommonPath::Guard guard) {
    auto [condition, holds, loop] = guard;
    if (auto flip = condition.getDefiningOp<XorOp>();
        flip && integerOf(flip.getRhs()) == 1)
      return addGuard({flip.getLhs(), !holds, loop});
    // `a and b` that holds, or `a or b` that does not.
    if (auto both = condition.getDefiningOp<SelectOp>();
        both && integerOf(holds ? both.getFalseValue() : both.getTrueValue()) ==
                    int(!holds))
      return addGuard({both.getCondition(), holds, loop}) &&
             addGuard({holds ? both.getTrueValue() : both.getFalseValue(),
                       holds, loop});
    if (comesFromLoop(condition) ||
        (dependence.of(condition).meets(Variation::rounds) &&
         !condition.getDefiningOp<CmpOp>()))
      return false;
    auto [known, isNew] = values.try_emplace({condition, loop}, holds);
    if (isNew)
      path.guards.push_back(guard);
    return known->second == holds;
  }

  PathFinder &finder;
  const Dependence &dependence;
  DenseMap<std::pair<Value, Operation *>, bool> values;
  /// What is not known until a loop has run.
  DenseSet<Value> fromLoops;
};

} // namespace

static void dropUnneeded(CommonPath &path) {
  DenseSet<Operation *> needed;
  auto need = [&](Operation *op) {
    needed.insert(op);
    for (Value used : op->getOperands())
      needed.insert(path.arguments.lookup_or(used, used).getDefiningOp());
  };
  if (path.fork)
    need(path.fork);
  for (Block *block : path.tail)
    block->walk(need);
  for (Operation *op : llvm::reverse(path.ops))
    if (isa<StoreOp, AtomicOp, CheckOp, ForOp, ContinueOp>(op) ||
        needed.contains(op))
      need(op);
  llvm::erase_if(path.ops, [&](Operation *op) { return !needed.contains(op); });
}

static void takePlaceStores(CommonPath &path, Value launchPlace) {
  llvm::erase_if(path.ops, [&](Operation *op) {
    auto store = dyn_cast<StoreOp>(op);
    bool isOne = store && Value(store.getArray()) == launchPlace;
    if (isOne)
      path.placeStores.push_back(op);
    return isOne;
  });
}

/// From a check that cannot go first, the members run one after another. This
/// fails if that leaves them a loop.
static bool stageChecks(CommonPath &path, const Origins &origins) {
  if (llvm::none_of(path.ops, isIndexCheck))
    return true;
  Lookahead ahead(isKernelParameter, [&](Value value) {
    return path.arguments.lookup_or(value, value);
  });
  ahead.readPath(path.ops, origins);
  llvm::erase_if(path.ops, [&](Operation *op) {
    return isIndexCheck(op) && ahead.take(op);
  });
  path.stages = std::move(ahead.stages);
  return llvm::none_of(ArrayRef(path.ops).drop_until(isIndexCheck),
                       llvm::IsaPred<ContinueOp>);
}

std::optional<CommonPath> kj::findCommonPath(FuncOp kernel,
                                             const Origins &origins,
                                             const Dependence &dependence,
                                             Formulas &formulas) {
  PathFinder finder(kernel, dependence, formulas);
  PathWriter writer(finder, dependence);
  if (!finder.steps.contains(&kernel.front()) ||
      !writer.follow(&kernel.front()))
    return std::nullopt;
  CommonPath path = std::move(writer.path);
  for (Block *block : path.tail)
    finder.steps.erase(block);
  path.hasRival = llvm::any_of(finder.steps.keys(), accessesOf);
  takePlaceStores(path, launchPlaceOf(kernel));
  dropUnneeded(path);
  if (!stageChecks(path, origins))
    return std::nullopt;
  return path;
}
