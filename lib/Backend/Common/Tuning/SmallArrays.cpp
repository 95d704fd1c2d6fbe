// Keeps small arrays in registers although their indices are not constant.
//
// LLVM leaves such an array in local memory. It takes two steps to get it out:
// the loops that step through it are unrolled, which makes most indices
// constant, and each of the others selects among the elements.

#include "Tuning.h"
#include "kjit/Support/Placement.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/Utils/Local.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/LCSSA.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

using namespace llvm;
namespace placement = kjit::placement;

/// The most instructions that one nest of loops, the selects of one array, and
/// all that is unrolled in one function may come to.
static constexpr uint64_t nestBudget = 4000;
static constexpr uint64_t selectBudget = 4000;
static constexpr uint64_t functionBudget = 20000;

namespace {

/// An allocation whose address is used only to load and store.
struct SmallArray {
  AllocaInst *memory;
  uint64_t bytes;
  /// The loads and stores whose place is not constant.
  SmallVector<Instruction *> indexed;
};

} // namespace

static bool isAtConstantOffset(Value *pointer, AllocaInst *memory) {
  const DataLayout &layout = memory->getDataLayout();
  APInt offset(layout.getIndexTypeSizeInBits(pointer->getType()), 0);
  return pointer->stripAndAccumulateConstantOffsets(
             layout, offset, /*AllowNonInbounds=*/true) == memory;
}

static bool collectAccesses(SmallArray &array) {
  SmallSetVector<Value *, 16> pointers;
  pointers.insert(array.memory);
  for (size_t next = 0; next < pointers.size(); ++next) {
    Value *pointer = pointers[next];
    bool isConstant = isAtConstantOffset(pointer, array.memory);
    for (User *user : pointer->users()) {
      auto *op = cast<Instruction>(user);
      if (isa<GetElementPtrInst, PHINode, SelectInst>(op)) {
        pointers.insert(op);
      } else if (getLoadStorePointerOperand(op) == pointer) {
        if (op->isVolatile() || op->isAtomic())
          return false;
        if (!isConstant)
          array.indexed.push_back(op);
      } else if (!op->isLifetimeStartOrEnd() &&
                 !(isa<MemIntrinsic>(op) && isConstant)) {
        return false;
      }
    }
  }
  // Where paths join, each must bring a pointer into this same array.
  return all_of(pointers, [&](Value *pointer) {
    return all_of(cast<Instruction>(pointer)->operands(), [&](Value *operand) {
      return !operand->getType()->isPointerTy() || pointers.contains(operand);
    });
  });
}

static SmallVector<SmallArray> findSmallArrays(Function &function) {
  SmallVector<SmallArray> arrays;
  for (Instruction &op : function.getEntryBlock()) {
    auto *memory = dyn_cast<AllocaInst>(&op);
    if (!memory || !memory->isStaticAlloca())
      continue;
    SmallArray array{memory, *memory->getAllocationSize(op.getDataLayout())};
    if (array.bytes <= placement::registerBytes && collectAccesses(array) &&
        !array.indexed.empty())
      arrays.push_back(std::move(array));
  }
  return arrays;
}

namespace {

/// Unrolls the outermost of the loops that step through the arrays, as far as
/// the budgets go. That gives the loops within them constant bounds.
class Unroller {
public:
  Unroller(Function &function, FunctionAnalysisManager &analyses)
      : analyses(analyses), loops(analyses.getResult<LoopAnalysis>(function)),
        evolution(analyses.getResult<ScalarEvolutionAnalysis>(function)) {}

  bool run(ArrayRef<SmallArray> arrays, uint64_t &budget) {
    for (const SmallArray &array : arrays)
      for (Instruction *access : array.indexed)
        noteLoops(evolution.getSCEV(getLoadStorePointerOperand(access)));

    SmallVector<Loop *> pending(loops.begin(), loops.end());
    bool changed = false;
    while (!pending.empty()) {
      Loop *loop = pending.pop_back_val();
      unsigned trips = tripsOf(loop);
      uint64_t size = trips ? unrolledSize(loop) : 0;
      if (!trips || size > std::min(nestBudget, budget)) {
        append_range(pending, loop->getSubLoops());
        continue;
      }
      budget -= size;
      changed |= unrollWhole(*loop, trips);
    }
    return changed;
  }

private:
  bool unrollWhole(Loop &loop, unsigned trips) {
    Function &function = *loop.getHeader()->getParent();
    UnrollLoopOptions options{};
    options.Count = trips;
    OptimizationRemarkEmitter remarks(&function);
    return UnrollLoop(&loop, options, &loops, &evolution,
                      &analyses.getResult<DominatorTreeAnalysis>(function),
                      &analyses.getResult<AssumptionAnalysis>(function),
                      &analyses.getResult<TargetIRAnalysis>(function), &remarks,
                      /*PreserveLCSSA=*/true) != LoopUnrollResult::Unmodified;
  }

  void noteLoops(const SCEV *address) {
    SCEVExprContains(address, [&](const SCEV *part) {
      if (const auto *step = dyn_cast<SCEVAddRecExpr>(part))
        stepping.insert(step->getLoop());
      return false;
    });
  }

  /// The most times that it runs, or 0 if it is not to be unrolled.
  unsigned tripsOf(Loop *loop) {
    if (!stepping.contains(loop) || !loop->isLoopSimplifyForm() ||
        !loop->isSafeToClone())
      return 0;
    unsigned trips = evolution.getSmallConstantMaxTripCount(loop);
    return trips <= placement::registerBytes ? trips : 0;
  }

  uint64_t unrolledSize(Loop *loop) {
    uint64_t size = 0;
    for (BasicBlock *block : loop->blocks())
      size += loops.getLoopFor(block) == loop ? block->size() : 0;
    for (Loop *inner : loop->getSubLoops())
      size += unrolledSize(inner);
    return std::min(size * std::max(tripsOf(loop), 1U), nestBudget + 1);
  }

  FunctionAnalysisManager &analyses;
  LoopInfo &loops;
  ScalarEvolution &evolution;
  SmallPtrSet<const Loop *, 8> stepping;
};

/// Replaces each indexed access to one array by accesses to all its elements.
class Selector {
public:
  explicit Selector(const SmallArray &array)
      : array(array), layout(array.memory->getDataLayout()) {}

  bool run() {
    uint64_t cost = 0;
    for (Instruction *access : array.indexed) {
      uint64_t size = sizeOf(access);
      if (getLoadStoreAlignment(access).value() < size || size > array.bytes ||
          array.bytes / size > placement::selectedElements)
        return false;
      cost += array.bytes / size;
    }
    if (cost > selectBudget)
      return false;
    for (Instruction *access : array.indexed)
      rewrite(access);
    return true;
  }

private:
  uint64_t sizeOf(Instruction *access) const {
    return layout.getTypeAllocSize(getLoadStoreType(access));
  }

  Value *offsetOf(Value *pointer) {
    IRBuilder<> builder(cast<Instruction>(pointer));
    if (pointer == array.memory)
      return builder.getInt32(0);
    if (Value *known = offsets.lookup(pointer))
      return known;
    if (auto *join = dyn_cast<PHINode>(pointer)) {
      PHINode *offset = builder.CreatePHI(builder.getInt32Ty(), 0);
      offsets[pointer] = offset;
      for (auto [value, from] : zip(join->incoming_values(), join->blocks()))
        offset->addIncoming(offsetOf(value), from);
      return offset;
    }
    Value *offset = nullptr;
    if (auto *choice = dyn_cast<SelectInst>(pointer)) {
      Value *ifTrue = offsetOf(choice->getTrueValue());
      offset = builder.CreateSelect(choice->getCondition(), ifTrue,
                                    offsetOf(choice->getFalseValue()));
    } else {
      auto *step = cast<GetElementPtrInst>(pointer);
      Value *base = offsetOf(step->getPointerOperand());
      offset = builder.CreateAdd(
          base, builder.CreateTrunc(emitGEPOffset(&builder, layout, step),
                                    builder.getInt32Ty()));
    }
    return offsets[pointer] = offset;
  }

  void rewrite(Instruction *access) {
    Value *offset = offsetOf(getLoadStorePointerOperand(access));
    IRBuilder<> builder(access);
    auto *store = dyn_cast<StoreInst>(access);
    Type *type = getLoadStoreType(access);
    uint64_t size = sizeOf(access);
    Value *loaded = nullptr;
    for (uint64_t at = 0; at + size <= array.bytes; at += size) {
      Value *place = builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(),
                                                        array.memory, at);
      Value *old = builder.CreateLoad(type, place);
      Value *isMeant = builder.CreateICmpEQ(offset, builder.getInt32(at));
      if (store)
        builder.CreateStore(
            builder.CreateSelect(isMeant, store->getValueOperand(), old),
            place);
      else
        loaded = loaded ? builder.CreateSelect(isMeant, old, loaded) : old;
    }
    if (!store)
      access->replaceAllUsesWith(loaded);
    access->eraseFromParent();
  }

  const SmallArray &array;
  const DataLayout &layout;
  DenseMap<Value *, Value *> offsets;
};

} // namespace

bool kjit::backend::promoteSmallArrays(Function &function,
                                       FunctionAnalysisManager &analyses) {
  if (findSmallArrays(function).empty())
    return false;

  FunctionPassManager canonicalize;
  canonicalize.addPass(LoopSimplifyPass());
  canonicalize.addPass(LCSSAPass());
  FunctionPassManager cleanUp;
  cleanUp.addPass(ADCEPass());
  cleanUp.addPass(SROAPass(SROAOptions::ModifyCFG));
  cleanUp.addPass(EarlyCSEPass());
  cleanUp.addPass(InstCombinePass());
  cleanUp.addPass(SimplifyCFGPass());
  auto afterChange = [&] {
    analyses.invalidate(function, PreservedAnalyses::none());
    cleanUp.run(function, analyses);
  };

  for (uint64_t budget = functionBudget;; afterChange()) {
    canonicalize.run(function, analyses);
    if (!Unroller(function, analyses).run(findSmallArrays(function), budget))
      break;
  }
  for (const SmallArray &array : findSmallArrays(function))
    Selector(array).run();
  afterChange();
  return true;
}
