// Puts the loads of several iterations of a strided loop in flight at once.
//
// A GPU waits for a load only where it uses the value, so a loop with one load
// in flight runs at the memory's latency and not at its bandwidth. A second
// loop goes first, while a whole batch of iterations remains. It starts with
// the batch's loads, and then does all the rest in the original order.

#include "Loops.h"
#include "Tuning.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace kjit::backend;

/// What a batch may come to: iterations, instructions, and the bytes that its
/// loads hold in registers.
static constexpr unsigned maxBatch = 8;
static constexpr unsigned maxInstructions = 400;
static constexpr unsigned maxBytes = 64;

namespace {

/// `do { ... counter += step; } while (counter < bound);`
struct Stride {
  PHINode *counter;
  Value *step;
  Value *bound;
  bool isSigned;
};

} // namespace

static std::optional<Stride> findStride(const Loop &loop) {
  BasicBlock *latch = loop.getLoopLatch();
  auto *branch = dyn_cast<BranchInst>(latch->getTerminator());
  if (loop.getExitingBlock() != latch || !branch)
    return std::nullopt;
  auto *test = dyn_cast<ICmpInst>(branch->getCondition());
  if (!test)
    return std::nullopt;
  CmpInst::Predicate goesOn = branch->getSuccessor(0) == loop.getHeader()
                                  ? test->getPredicate()
                                  : test->getInversePredicate();
  Value *next = test->getOperand(0);
  Value *bound = test->getOperand(1);
  if (loop.isLoopInvariant(next)) {
    std::swap(next, bound);
    goesOn = CmpInst::getSwappedPredicate(goesOn);
  }
  if (!ICmpInst::isLT(goesOn) || !loop.isLoopInvariant(bound))
    return std::nullopt;

  bool isSigned = CmpInst::isSigned(goesOn);
  for (PHINode &counter : loop.getHeader()->phis()) {
    Value *step = nullptr;
    if (counter.getIncomingValueForBlock(latch) == next &&
        (match(next, m_c_Add(m_Specific(&counter), m_Value(step))) ||
         (isSigned && match(next, m_c_Intrinsic<Intrinsic::sadd_sat>(
                                      m_Specific(&counter), m_Value(step))))) &&
        loop.isLoopInvariant(step))
      return Stride{&counter, step, bound, isSigned};
  }
  return std::nullopt;
}

namespace {

/// Finds the loads that can go before the earlier iterations of a batch.
class EarlyWork {
public:
  EarlyWork(const Loop &loop, PHINode *counter, AAResults &aliases,
            DominatorTree &dominance)
      : loop(loop), counter(counter), aliases(aliases), dominance(dominance) {
    SmallVector<LoadInst *> loads;
    for (BasicBlock *block : loop.blocks())
      for (Instruction &op : *block) {
        if (!op.willReturn())
          return;
        if (op.mayWriteToMemory())
          writers.push_back(&op);
        if (auto *load = dyn_cast<LoadInst>(&op))
          loads.push_back(load);
      }
    for (LoadInst *load : loads)
      if (!loop.isLoopInvariant(load->getPointerOperand()) && canMove(load))
        add(load);
  }

  /// The loads and what they need, each after its operands.
  SetVector<Instruction *> instructions;
  unsigned bytes = 0;

private:
  void add(Value *value) {
    if (value == counter || loop.isLoopInvariant(value))
      return;
    auto *op = cast<Instruction>(value);
    if (instructions.contains(op))
      return;
    for (Value *operand : op->operands())
      add(operand);
    instructions.insert(op);
    if (isa<LoadInst>(op))
      bytes += std::max<unsigned>(
          4, op->getDataLayout().getTypeStoreSize(op->getType()));
  }

  bool canMove(Value *value) {
    if (value == counter || loop.isLoopInvariant(value))
      return true;
    auto *op = cast<Instruction>(value);
    if (auto found = movable.find(op); found != movable.end())
      return found->second;
    auto *load = dyn_cast<LoadInst>(op);
    bool result =
        (load ? readsTheSameEarlier(load)
              : !isa<PHINode>(op) && !op->mayReadOrWriteMemory()) &&
        all_of(op->operands(), [&](Value *used) { return canMove(used); });
    return movable[op] = result;
  }

  bool readsTheSameEarlier(LoadInst *load) {
    if (!load->isSimple() ||
        load->getPointerAddressSpace() != NVPTXAS::ADDRESS_SPACE_GLOBAL ||
        !dominance.dominates(load->getParent(), loop.getLoopLatch()))
      return false;
    if (load->hasMetadata(LLVMContext::MD_invariant_load))
      return true;
    return all_of(writers, [&](Instruction *writer) {
      // Any other writer may order this thread's reads after another's writes.
      auto *store = dyn_cast<StoreInst>(writer);
      return store && store->isSimple() &&
             (updatesOwnElement(load, store) ||
              // The whole array, as the two are of different iterations.
              aliases.isNoAlias(wholeArray(load), wholeArray(store)));
    });
  }

  static MemoryLocation wholeArray(Instruction *access) {
    return MemoryLocation::getBeforeOrAfter(getLoadStorePointerOperand(access),
                                            access->getAAMetadata());
  }

  /// As in `a[i] += 1`, where each iteration has an element to itself.
  bool updatesOwnElement(LoadInst *load, StoreInst *store) {
    auto *element = dyn_cast<GetElementPtrInst>(load->getPointerOperand());
    if (element != store->getPointerOperand() || !element ||
        element->getNumIndices() != 1 || !element->isInBounds() ||
        !dominance.dominates(load, store))
      return false;
    const DataLayout &layout = load->getDataLayout();
    uint64_t stride = layout.getTypeAllocSize(element->getSourceElementType());
    return layout.getTypeStoreSize(load->getType()) <= stride &&
           layout.getTypeStoreSize(getLoadStoreType(store)) <= stride &&
           loop.isLoopInvariant(element->getPointerOperand()) &&
           differsWithCounter(element->getOperand(1));
  }

  bool differsWithCounter(Value *index) {
    Value *left = nullptr;
    Value *right = nullptr;
    if (match(index, m_ZExtOrSExt(m_Value(left))))
      return differsWithCounter(left);
    if (match(index, m_Add(m_Value(left), m_Value(right))))
      return loop.isLoopInvariant(left)
                 ? differsWithCounter(right)
                 : loop.isLoopInvariant(right) && differsWithCounter(left);
    return index == counter;
  }

  const Loop &loop;
  PHINode *counter;
  AAResults &aliases;
  DominatorTree &dominance;
  SmallVector<Instruction *> writers;
  DenseMap<Instruction *, bool> movable;
};

struct Plan {
  Loop *loop;
  Stride stride;
  SetVector<Instruction *> early;
  unsigned batch;
};

} // namespace

/// A whole batch remains while the counter is below this. No counter is, if the
/// step is not positive or the batch would pass the type's range.
static Value *emitLimit(IRBuilder<> &builder, const Stride &stride,
                        unsigned batch) {
  auto *type = cast<IntegerType>(stride.counter->getType());
  unsigned bits = type->getBitWidth();
  auto constant = [&](const APInt &value) { return builder.getInt(value); };
  Value *one = ConstantInt::get(type, 1);
  Value *isModest = builder.CreateICmpULT(
      builder.CreateSub(stride.step, one),
      constant(APInt::getSignedMaxValue(bits).udiv(batch)));
  Value *reach =
      builder.CreateMul(stride.step, ConstantInt::get(type, batch - 1));
  return builder.CreateSelect(
      isModest,
      builder.CreateBinaryIntrinsic(stride.isSigned ? Intrinsic::ssub_sat
                                                    : Intrinsic::usub_sat,
                                    stride.bound, reach),
      constant(stride.isSigned ? APInt::getSignedMinValue(bits)
                               : APInt::getZero(bits)));
}

static void apply(const Plan &plan) {
  const Loop &loop = *plan.loop;
  BasicBlock *before = loop.getLoopPreheader();
  BasicBlock *header = loop.getHeader();
  BasicBlock *latch = loop.getLoopLatch();
  auto addBlock = [&](StringRef name) {
    return BasicBlock::Create(header->getContext(), name, header->getParent(),
                              header);
  };
  BasicBlock *test = addBlock("batch.test");
  BasicBlock *loads = addBlock("batch.loads");
  IRBuilder<> builder(before->getTerminator());
  Value *limit = emitLimit(builder, plan.stride, plan.batch);
  before->getTerminator()->replaceSuccessorWith(header, test);

  // What each of the header's values is at the start of the next iteration.
  builder.SetInsertPoint(test);
  SmallVector<Value *> carried;
  Value *counter = nullptr;
  for (PHINode &original : header->phis()) {
    PHINode *join = builder.CreatePHI(original.getType(), 2);
    int index = original.getBasicBlockIndex(before);
    join->addIncoming(original.getIncomingValue(index), before);
    original.setIncomingValue(index, join);
    original.setIncomingBlock(index, test);
    carried.push_back(join);
    if (&original == plan.stride.counter)
      counter = join;
  }
  builder.CreateCondBr(plan.stride.isSigned
                           ? builder.CreateICmpSLT(counter, limit)
                           : builder.CreateICmpULT(counter, limit),
                       loads, header);

  builder.SetInsertPoint(loads);
  Instruction *jump = builder.CreateBr(test);
  builder.SetInsertPoint(jump);
  for (unsigned iteration = 0; iteration < plan.batch; ++iteration) {
    ValueToValueMapTy copies;
    BasicBlock *start = copyBlocks(loop, copies).front();
    jump->replaceSuccessorWith(test, start);
    for (auto [original, value] : zip(header->phis(), carried)) {
      auto *copy = cast<PHINode>(copies[&original]);
      copy->replaceAllUsesWith(&original == plan.stride.counter ? counter
                                                                : value);
      copy->eraseFromParent();
    }
    for (auto [original, value] : zip(header->phis(), carried))
      value = copyOf(original.getIncomingValueForBlock(latch), copies);
    for (Instruction *op : plan.early)
      cast<Instruction>(copies[op])->moveBefore(builder.GetInsertPoint());

    auto *end = cast<BasicBlock>(copies[latch]);
    if (iteration + 1 < plan.batch) {
      counter = builder.CreateAdd(counter, plan.stride.step, "",
                                  !plan.stride.isSigned, plan.stride.isSigned);
      end->getTerminator()->eraseFromParent();
      jump = BranchInst::Create(test, end);
      continue;
    }
    end->getTerminator()->replaceSuccessorWith(start, test);
    for (auto [join, value] : zip(test->phis(), carried))
      join.addIncoming(value, end);
    joinExits(loop, latch, copies);
    markLoop(end, {neverUnroll});
  }
  markLoop(latch, {neverUnroll});
}

bool kjit::backend::batchLoads(Function &function,
                               FunctionAnalysisManager &analyses) {
  // All are planned first, since the analyses do not follow the changes.
  SmallVector<Plan, 2> plans;
  for (Loop *loop :
       analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder()) {
    std::optional<Stride> stride = loop->isInnermost() && canCopy(*loop)
                                       ? findStride(*loop)
                                       : std::nullopt;
    // LLVM's own unrolling serves a loop over neighbouring elements.
    if (!stride || match(stride->step, m_One()) ||
        sizeOf(*loop) * 2 > maxInstructions ||
        loop->getLoopID() /* Its fate is decided. */)
      continue;
    EarlyWork early(*loop, stride->counter,
                    analyses.getResult<AAManager>(function),
                    analyses.getResult<DominatorTreeAnalysis>(function));
    if (!early.bytes)
      continue;
    unsigned batch = bit_floor(std::min(
        {maxBatch, maxBytes / early.bytes, maxInstructions / sizeOf(*loop)}));
    if (batch > 1)
      plans.push_back({loop, *stride, std::move(early.instructions), batch});
  }
  for (const Plan &plan : plans)
    apply(plan);
  return !plans.empty();
}
