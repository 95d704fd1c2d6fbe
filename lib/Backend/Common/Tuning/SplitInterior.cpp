// Splits loops over a clamped window into an interior and an edge.
//
// `range(max(i - 2, 0), min(i + 3, n))` runs five times, but near the ends of
// the array. The loops are copied, under a test that no clamp takes effect. In
// the copy the clamps are gone and the counts are constants, so it unrolls.

#include "Loops.h"
#include "Polynomial.h"
#include "Tuning.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace kjit::backend;

/// The most instructions of an interior, as lowered, once it is unrolled; and
/// of all the interiors of a function.
static constexpr uint64_t nestBudget = 2000;
static constexpr uint64_t functionBudget = 8000;
/// How far a value is followed to what it is made of.
static constexpr unsigned maxDepth = 24;

/// Whether it may be computed anywhere that its operands are.
static bool isArithmetic(Value *value) {
  auto *op = dyn_cast<Instruction>(value);
  return op &&
         isa<BinaryOperator, CastInst, ICmpInst, SelectInst, MinMaxIntrinsic,
             GetElementPtrInst>(op) &&
         isSafeToSpeculativelyExecute(op);
}

namespace {

/// `for (counter = start; counter < bound; ++counter)`
struct Window {
  Loop *loop;
  ICmpInst *test;
  Value *start;
  /// In the interior.
  int32_t trips;

  Value *bound() const { return test->getOperand(1); }
};

/// Guesses what the clamps give away from the edges. A guess is tested at run
/// time, so a wrong one costs only time.
class Interior {
public:
  std::optional<Window> windowOf(Loop *loop) {
    auto *branch = dyn_cast<BranchInst>(loop->getHeader()->getTerminator());
    if (!loop->isLoopSimplifyForm() || !branch || !branch->isConditional() ||
        loop->contains(branch->getSuccessor(1)))
      return std::nullopt;
    auto *test = dyn_cast<ICmpInst>(branch->getCondition());
    if (!test || test->getPredicate() != CmpInst::ICMP_SLT ||
        !test->hasOneUse() || test->getParent() != loop->getHeader())
      return std::nullopt;
    auto *counter = dyn_cast<PHINode>(test->getOperand(0));
    if (!counter || counter->getParent() != loop->getHeader() ||
        !match(counter->getIncomingValueForBlock(loop->getLoopLatch()),
               m_Add(m_Specific(counter), m_One())))
      return std::nullopt;
    Value *start = counter->getIncomingValueForBlock(loop->getLoopPreheader());
    std::optional<int32_t> trips =
        polynomials.of(test->getOperand(1)).minus(polynomials.of(start));
    if (!trips || *trips < 1)
      return std::nullopt;
    return Window{loop, test, start, *trips};
  }

  /// The operand that each clamp gives, for those that a window depends on.
  DenseMap<Value *, Value *> choices;

private:
  Value *choose(Value *value) {
    Value *index = nullptr;
    // A negative index counts from the end.
    if (match(value, m_Select(m_SpecificICmp(CmpInst::ICMP_SLT, m_Value(index),
                                             m_Zero()),
                              m_Value(), m_Deferred(index))))
      return choices[value] = index;
    auto *clamp = dyn_cast<MinMaxIntrinsic>(value);
    if (!clamp)
      return nullptr;
    Value *left = clamp->getLHS();
    Value *right = clamp->getRHS();
    if (std::optional<int32_t> lead =
            polynomials.of(left).minus(polynomials.of(right)))
      return choices[value] =
                 (*lead > 0) == ICmpInst::isGT(clamp->getPredicate()) ? left
                                                                      : right;
    if (moves(left) == moves(right))
      return nullptr;
    return choices[value] = moves(left) ? left : right;
  }

  /// Whether it differs among threads or iterations, as an edge does not.
  bool moves(Value *value) {
    for (const auto &term : polynomials.of(value).terms)
      if (any_of(term.first, [&](Value *part) { return isPosition(part); }))
        return true;
    return false;
  }

  bool isPosition(Value *value, unsigned depth = maxDepth) {
    if (!isArithmetic(value))
      return isa<Instruction>(value);
    auto [entry, isNew] = positions.try_emplace(value, true);
    if (!isNew || !depth)
      return entry->second;
    bool result =
        any_of(cast<Instruction>(value)->operands(),
               [&](Value *used) { return isPosition(used, depth - 1); });
    return positions[value] = result;
  }

  Polynomials polynomials{[this](Value *value) { return choose(value); }};
  DenseMap<Value *, bool> positions;
};

/// Copies one nest of loops, and makes the test that leads to the copy.
class Splitter {
public:
  Splitter(Loop &nest, const DenseMap<Value *, Value *> &choices)
      : nest(nest), choices(choices),
        builder(nest.getLoopPreheader()->getTerminator()) {}

  /// Whether it can be computed before the nest.
  bool isKnownBefore(Value *value, unsigned depth = maxDepth) {
    if (nest.isLoopInvariant(value) || knownBefore.contains(value))
      return true;
    return depth && isArithmetic(value) &&
           all_of(
               cast<Instruction>(value)->operands(),
               [&](Value *used) { return isKnownBefore(used, depth - 1); }) &&
           knownBefore.insert(value).second;
  }

  /// Says whether the windows had any clamp.
  bool run(ArrayRef<Window> windows) {
    SmallVector<Value *> ends;
    for (const Window &window : windows) {
      Value *start = unclamped(window.start);
      Value *bound = unclamped(window.bound());
      ends.push_back(builder.CreateAdd(
          start, ConstantInt::get(start->getType(), window.trips)));
      require(builder.CreateICmpEQ(bound, ends.back()));
      require(builder.CreateICmpSLT(start, bound));
    }
    if (!hasClamp)
      return false;
    isTestDone = true;

    ValueToValueMapTy copies;
    SmallVector<BasicBlock *> blocks = copyBlocks(nest, copies);
    for (BasicBlock *block : nest.blocks())
      for (Instruction &op : *block)
        for (auto [index, used] : enumerate(op.operands()))
          if (isa<Instruction>(used) && isKnownBefore(used))
            cast<User>(copies[&op])->setOperand(index, unclamped(used));
    for (auto [window, end] : zip(windows, ends)) {
      auto *test = cast<ICmpInst>(copies[window.test]);
      test->setPredicate(CmpInst::ICMP_NE);
      test->setSameSign(false);
      test->setOperand(1, end);
      BasicBlock *latch = window.loop->getLoopLatch();
      markLoop(cast<BasicBlock>(copies[latch]), {unrollFully});
      markLoop(latch, {neverUnroll, edgeLoop});
    }
    for (BasicBlock *block : nest.blocks())
      joinExits(nest, block, copies);

    Instruction *jump = &*builder.GetInsertPoint();
    builder.CreateCondBr(isInterior, blocks.front(), nest.getHeader());
    jump->eraseFromParent();
    return true;
  }

private:
  void require(Value *condition) {
    // The nest may never have reached a value that turns out to be poison.
    if (mayBePoison)
      condition = builder.CreateFreeze(condition);
    isInterior = builder.CreateLogicalAnd(isInterior, condition);
  }

  /// Computes it before the nest, as it is wherever the test holds.
  Value *unclamped(Value *value, unsigned depth = maxDepth) {
    bool isOutside = nest.isLoopInvariant(value);
    if (!isArithmetic(value) || (isOutside && !depth))
      return value;
    if (Value *known = results.lookup(value))
      return known;
    auto *op = cast<Instruction>(value);
    mayBePoison |= !isOutside && !isTestDone;
    SmallVector<Value *, 4> operands;
    for (Value *used : op->operands())
      operands.push_back(unclamped(used, depth - isOutside));

    Value *choice = isTestDone ? nullptr : choices.lookup(op);
    if (choice) {
      hasClamp = true;
      auto *clamp = dyn_cast<MinMaxIntrinsic>(op);
      if (!clamp) {
        require(builder.CreateNot(operands[0]));
        return results[value] = operands[2];
      }
      if (choice != clamp->getLHS())
        std::swap(operands[0], operands[1]);
      require(builder.CreateICmp(
          CmpInst::getNonStrictPredicate(clamp->getPredicate()), operands[0],
          operands[1]));
      return results[value] = operands[0];
    }
    if (isOutside && equal(operands, op->operand_values()))
      return results[value] = value;
    Instruction *copy = builder.Insert(op->clone());
    for (auto [index, used] : enumerate(operands))
      copy->setOperand(index, used);
    return results[value] = copy;
  }

  Loop &nest;
  const DenseMap<Value *, Value *> &choices;
  IRBuilder<> builder;
  DenseSet<Value *> knownBefore;
  DenseMap<Value *, Value *> results;
  Value *isInterior = builder.getTrue();
  bool hasClamp = false;
  bool mayBePoison = false;
  bool isTestDone = false;
};

} // namespace

/// Adds the windows of a nest, and gives its unrolled size: more than the
/// budget unless every loop in it is a window.
static uint64_t collectWindows(Loop *loop, Interior &interior,
                               SmallVectorImpl<Window> &windows) {
  std::optional<Window> window = interior.windowOf(loop);
  if (!window)
    return nestBudget + 1;
  windows.push_back(*window);
  uint64_t size = sizeOf(*loop);
  for (Loop *inner : loop->getSubLoops())
    size += collectWindows(inner, interior, windows) - sizeOf(*inner);
  return std::min(size * window->trips, nestBudget + 1);
}

bool kjit::backend::splitInterior(Function &function,
                                  FunctionAnalysisManager &analyses) {
  LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  SmallVector<Loop *> pending(loops.begin(), loops.end());
  uint64_t budget = functionBudget;
  bool changed = false;
  while (!pending.empty()) {
    Loop *nest = pending.pop_back_val();
    Interior interior;
    SmallVector<Window> windows;
    uint64_t size = collectWindows(nest, interior, windows);
    if (size <= std::min(nestBudget, budget) && !interior.choices.empty() &&
        canCopy(*nest)) {
      Splitter splitter(*nest, interior.choices);
      if (all_of(windows, [&](const Window &window) {
            return splitter.isKnownBefore(window.start) &&
                   splitter.isKnownBefore(window.bound());
          })) {
        changed = true;
        budget -= splitter.run(windows) ? size : 0;
        continue;
      }
    }
    append_range(pending, nest->getSubLoops());
  }
  return changed;
}
