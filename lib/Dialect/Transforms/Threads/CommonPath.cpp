#include "CommonPath.h"

#include "../Loops/Sizes.h"
#include "kjit/Dialect/Analysis/Flow.h"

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
    if (size > maxTail)
      return {};
  }
  return hasAtomic && awaited.empty() ? tail : SmallVector<Block *>();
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
    if (branch && !isGuard(branch.getCondition())) {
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
    if (step.next || isa<ReturnOp>(block->back()))
      steps[block] = step;
  }

  /// As the body of `if i == 0` is.
  bool isRare(CondBranchOp branch, Block *next) const {
    auto test = branch.getCondition().getDefiningOp<CmpOp>();
    return test && dependence.of(test.getResult()).meets(Variation::places) &&
           test.getComparison() ==
               (branch.getTrueDest() == next ? Comparison::Eq : Comparison::Ne);
  }

  /// Whether positions and parameters decide it, in a way that seldom differs
  /// between neighbours: by sums, products, clamps and comparisons.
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

/// Fails if the path then contradicts itself, so that no thread would take it.
static bool addGuard(CommonPath &path, Value condition, bool holds) {
  if (auto flip = condition.getDefiningOp<XorOp>();
      flip && integerOf(flip.getRhs()) == 1)
    return addGuard(path, flip.getLhs(), !holds);
  if (auto both = condition.getDefiningOp<SelectOp>();
      both && holds && integerOf(both.getFalseValue()) == 0)
    return addGuard(path, both.getCondition(), true) &&
           addGuard(path, both.getTrueValue(), true);
  return path.guards.try_emplace(condition, holds).first->second == holds;
}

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
    if (isa<StoreOp, AtomicOp>(op) || needed.contains(op))
      need(op);
  llvm::erase_if(path.ops, [&](Operation *op) { return !needed.contains(op); });
}

std::optional<CommonPath> kj::findCommonPath(FuncOp kernel,
                                             const Dependence &dependence,
                                             Formulas &formulas) {
  PathFinder finder(kernel, dependence, formulas);
  if (!finder.steps.contains(&kernel.front()))
    return std::nullopt;
  CommonPath path;
  for (Block *block = &kernel.front(); block;) {
    Block *next = finder.steps[block].next;
    path.tail = finder.steps[block].tail;
    finder.steps.erase(block);
    llvm::append_range(path.ops,
                       llvm::make_pointer_range(block->without_terminator()));
    if (!path.tail.empty()) {
      path.fork = cast<CondBranchOp>(block->back());
    } else if (auto branch = dyn_cast<CondBranchOp>(block->back())) {
      if (!addGuard(path, branch.getCondition(), branch.getTrueDest() == next))
        return std::nullopt;
    } else if (next) {
      for (auto [argument, value] :
           llvm::zip(next->getArguments(), block->back().getOperands()))
        path.arguments[argument] = path.arguments.lookup_or(value, value);
    }
    block = next;
  }
  for (Block *block : path.tail)
    finder.steps.erase(block);
  path.hasRival = llvm::any_of(finder.steps.keys(), accessesOf);
  dropUnneeded(path);
  return path;
}
