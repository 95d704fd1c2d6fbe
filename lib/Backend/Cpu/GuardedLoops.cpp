// On the CPU a kernel is the body of a loop over its threads, and most start
// with a guard such as `if 0 < i < n`. LLVM would vectorise that with masked
// loads and stores, which are much slower than plain ones.
//
// A round that fails the guard has no effect, so it may be left out if the loop
// carries nothing but counters and leaves no value behind.

#include "GuardedLoops.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/LCSSA.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

static bool hasNoEffect(BasicBlock *block) {
  return none_of(*block, std::mem_fn(&Instruction::mayHaveSideEffects));
}

namespace {

/// Rounds are numbered from 0, in so many bits that no bound overflows.
class Trimming {
public:
  Trimming(Loop &loop, ScalarEvolution &evolution)
      : loop(loop), evolution(evolution),
        wide(Type::getInt128Ty(loop.getHeader()->getContext())) {}

  /// Computes the bounds before the loop. It leaves the analyses valid.
  bool prepare() {
    if (!carriesOnlyCounters())
      return false;
    findGuards();
    if (guards.empty())
      return false;

    Instruction *entry = loop.getLoopPreheader()->getTerminator();
    SCEVExpander expander(evolution, "trim");
    starts.push_back(evolution.getZero(wide));
    ends.push_back(successor(evolution.getZeroExtendExpr(
        evolution.getBackedgeTakenCount(&loop), wide)));
    if (!all_of(concat<const SCEV *>(starts, ends), [&](const SCEV *bound) {
          return expander.isSafeToExpandAt(bound, entry);
        }))
      return false;

    IRBuilder<> b(entry);
    auto tightest = [&](ArrayRef<const SCEV *> bounds, Intrinsic::ID choose) {
      Value *best = nullptr;
      for (const SCEV *bound : bounds) {
        // It may be poison where an earlier guard always fails.
        Value *next =
            b.CreateFreeze(expander.expandCodeFor(bound, wide, entry));
        best = best ? b.CreateBinaryIntrinsic(choose, best, next) : next;
      }
      return best;
    };
    first = tightest(starts, Intrinsic::smax);
    end = tightest(ends, Intrinsic::smin);
    return true;
  }

  void apply() {
    BasicBlock *header = loop.getHeader();
    BasicBlock *latch = loop.getLoopLatch();
    BasicBlock *exit = loop.getExitBlock();
    BasicBlock *before = loop.getLoopPreheader();
    BasicBlock *entry = before->splitBasicBlock(before->getTerminator());
    before->getTerminator()->eraseFromParent();
    IRBuilder<> b(before);
    b.CreateCondBr(b.CreateICmpSLT(first, end), entry, exit);

    b.SetInsertPoint(entry->getTerminator());
    for (auto [counter, step] : counters) {
      Value *skipped = b.CreateMul(b.CreateTrunc(first, step->getType()), step);
      counter->setIncomingValueForBlock(
          entry,
          b.CreateAdd(counter->getIncomingValueForBlock(entry), skipped));
    }
    Value *rounds = b.CreateTrunc(b.CreateSub(end, first), b.getInt64Ty());
    b.SetInsertPoint(header, header->begin());
    PHINode *done = b.CreatePHI(b.getInt64Ty(), 2);
    auto *back = cast<BranchInst>(latch->getTerminator());
    b.SetInsertPoint(back);
    Value *next = b.CreateAdd(done, b.getInt64(1));
    done->addIncoming(b.getInt64(0), entry);
    done->addIncoming(next, latch);
    back->setCondition(back->getSuccessor(0) == exit
                           ? b.CreateICmpEQ(next, rounds)
                           : b.CreateICmpNE(next, rounds));
    for (auto [guard, passes] : guards)
      guard->replaceAllUsesWith(b.getInt1(passes));
  }

private:
  bool carriesOnlyCounters() {
    BasicBlock *latch = loop.getLoopLatch();
    if (!loop.isLoopSimplifyForm() || loop.getExitingBlock() != latch ||
        !isa<BranchInst>(latch->getTerminator()) || !hasNoEffect(latch) ||
        !loop.getExitBlock()->phis().empty())
      return false;
    const SCEV *rounds = evolution.getBackedgeTakenCount(&loop);
    if (isa<SCEVCouldNotCompute>(rounds) || !isNarrow(rounds->getType()))
      return false;
    for (PHINode &phi : loop.getHeader()->phis()) {
      const SCEVConstant *step =
          isNarrow(phi.getType()) ? stepOf(evolution.getSCEV(&phi)) : nullptr;
      if (!step)
        return false;
      counters.emplace_back(&phi, step->getValue());
    }
    return true;
  }

  static bool isNarrow(Type *type) {
    return type->isIntegerTy() && type->getIntegerBitWidth() <= 64;
  }

  const SCEVConstant *stepOf(const SCEV *value) const {
    const auto *counter = dyn_cast<SCEVAddRecExpr>(value);
    return counter && counter->getLoop() == &loop
               ? dyn_cast<SCEVConstant>(counter->getStepRecurrence(evolution))
               : nullptr;
  }

  const SCEV *successor(const SCEV *round) const {
    return evolution.getAddExpr(round, evolution.getOne(wide));
  }

  void findGuards() {
    BasicBlock *latch = loop.getLoopLatch();
    for (BasicBlock *block = loop.getHeader();
         block != latch && hasNoEffect(block);) {
      auto *branch = dyn_cast<BranchInst>(block->getTerminator());
      if (!branch || !branch->isConditional() ||
          !is_contained(branch->successors(), latch))
        return;
      bool passes = branch->getSuccessor(1) == latch;
      block = branch->getSuccessor(!passes);
      if (block == latch)
        return;
      addCondition(branch->getCondition(), passes);
      if (!block->getSinglePredecessor())
        return;
    }
  }

  /// The round goes on only if `condition` is `passes`.
  void addCondition(Value *condition, bool passes) {
    using namespace PatternMatch;
    Value *lhs = nullptr;
    Value *rhs = nullptr;
    if (!seen.insert(condition).second)
      return;
    if (passes ? match(condition, m_LogicalAnd(m_Value(lhs), m_Value(rhs)))
               : match(condition, m_LogicalOr(m_Value(lhs), m_Value(rhs)))) {
      addCondition(lhs, passes);
      addCondition(rhs, passes);
      return;
    }
    auto *compare = dyn_cast<ICmpInst>(condition);
    if (!compare || !loop.contains(compare) ||
        !isNarrow(compare->getOperand(0)->getType()))
      return;
    CmpInst::Predicate predicate =
        passes ? compare->getPredicate() : compare->getInversePredicate();
    const SCEV *left = evolution.getSCEV(compare->getOperand(0));
    const SCEV *right = evolution.getSCEV(compare->getOperand(1));
    if (addBound(left, predicate, right) ||
        addBound(right, CmpInst::getSwappedPredicate(predicate), left))
      guards.emplace_back(compare, passes);
  }

  bool addBound(const SCEV *counter, CmpInst::Predicate predicate,
                const SCEV *limit) {
    // It is still a counter when widened only if it never wraps.
    const SCEV *widened = evolution.getSignExtendExpr(counter, wide);
    const SCEVConstant *step = stepOf(widened);
    if (!step || !step->isOne() || !evolution.isLoopInvariant(limit, &loop))
      return false;
    const SCEV *start = cast<SCEVAddRecExpr>(widened)->getStart();
    const SCEV *meets =
        evolution.getMinusSCEV(evolution.getSignExtendExpr(limit, wide), start);

    if (CmpInst::isUnsigned(predicate)) {
      bool isBelow = ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate);
      if (!evolution.isKnownNonNegative(limit) ||
          !(isBelow || evolution.isKnownNonNegative(start)))
        return false;
      starts.push_back(evolution.getNegativeSCEV(start));
      predicate = ICmpInst::getSignedPredicate(predicate);
    } else if (predicate == CmpInst::ICMP_NE) {
      if (!evolution.isKnownNonPositive(meets))
        return false;
      predicate = CmpInst::ICMP_SGT;
    }
    if (!ICmpInst::isGT(predicate) && !ICmpInst::isGE(predicate))
      ends.push_back(ICmpInst::isLT(predicate) ? meets : successor(meets));
    if (!ICmpInst::isLT(predicate) && !ICmpInst::isLE(predicate))
      starts.push_back(ICmpInst::isGT(predicate) ? successor(meets) : meets);
    return true;
  }

  Loop &loop;
  ScalarEvolution &evolution;
  Type *wide;
  /// With the step of each.
  SmallVector<std::pair<PHINode *, ConstantInt *>> counters;
  SmallPtrSet<Value *, 8> seen;
  /// With the value of each in the rounds that are left.
  SmallVector<std::pair<ICmpInst *, bool>> guards;
  /// Those rounds are from each of the first on, and below each of the second.
  SmallVector<const SCEV *> starts;
  SmallVector<const SCEV *> ends;
  Value *first = nullptr;
  Value *end = nullptr;
};

struct TrimPass : PassInfoMixin<TrimPass> {
  static PreservedAnalyses run(Function &function,
                               FunctionAnalysisManager &analyses) {
    auto &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
    std::vector<Trimming> trimmings;
    for (Loop *loop :
         analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder())
      if (loop->isInnermost() &&
          !trimmings.emplace_back(*loop, evolution).prepare())
        trimmings.pop_back();
    if (trimmings.empty())
      return PreservedAnalyses::all();
    for (Trimming &trimming : trimmings)
      trimming.apply();
    analyses.invalidate(function, PreservedAnalyses::none());

    FunctionPassManager cleanUp;
    cleanUp.addPass(InstCombinePass());
    cleanUp.addPass(SimplifyCFGPass());
    cleanUp.run(function, analyses);
    return PreservedAnalyses::none();
  }
};

} // namespace

void kjit::backend::trimGuardedLoops(PassBuilder &builder) {
  builder.registerVectorizerStartEPCallback(
      [](FunctionPassManager &passes, OptimizationLevel) {
        passes.addPass(LoopSimplifyPass());
        passes.addPass(LCSSAPass());
        passes.addPass(TrimPass());
      });
}
