// Lets one thread of the GPU do the work of several of the launch.
//
// A short kernel has too few loads in flight to fill the memory's bandwidth.
// Most of its threads take one path, which their positions decide. The new
// kernel tests that all its threads take that path, and then runs their copies
// of it in step, which is one of the orders in which a GPU may run threads.
// Otherwise it runs the old kernel once for each.

#include "Loops.h"
#include "Polynomial.h"
#include "Tuning.h"
#include "kjit/ABI/PtxLimits.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace kjit;
using namespace kjit::backend;

/// Past these, a thread has enough to do as it is.
static constexpr unsigned maxInstructions = 400;
static constexpr unsigned maxAccesses = 80;
static constexpr unsigned maxFactor = 4;

namespace {

enum Coordinate : uint8_t { Thread, Block, Grid };

constexpr std::array<std::array<Intrinsic::ID, 3>, 3> registers{
    {{Intrinsic::nvvm_read_ptx_sreg_tid_x, Intrinsic::nvvm_read_ptx_sreg_tid_y,
      Intrinsic::nvvm_read_ptx_sreg_tid_z},
     {Intrinsic::nvvm_read_ptx_sreg_ctaid_x,
      Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
      Intrinsic::nvvm_read_ptx_sreg_ctaid_z},
     {Intrinsic::nvvm_read_ptx_sreg_nctaid_x,
      Intrinsic::nvvm_read_ptx_sreg_nctaid_y,
      Intrinsic::nvvm_read_ptx_sreg_nctaid_z}}};

/// The blocks from the kernel's entry to its end.
using Path = SmallVector<BasicBlock *>;

} // namespace

static bool reads(const Value *value, Coordinate coordinate, unsigned axis) {
  const auto *call = dyn_cast<IntrinsicInst>(value);
  return call && call->getIntrinsicID() == registers[coordinate][axis];
}

static bool isPosition(const Value *value) {
  const auto *call = dyn_cast<IntrinsicInst>(value);
  return call && any_of(registers, [&](const auto &axes) {
           return is_contained(axes, call->getIntrinsicID());
         });
}

bool backend::isPurePtx(const Instruction &op) {
  const auto *call = dyn_cast<CallInst>(&op);
  const auto *ptx =
      call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
  // Each special register, such as %laneid, has that sign.
  return ptx && !ptx->hasSideEffects() && call->doesNotAccessMemory() &&
         !call->isConvergent() && !ptx->getAsmString().contains('%');
}

/// Whether it does the same whichever thread of the GPU runs it, and whenever.
static bool isImpersonal(const Instruction &op) {
  if (isa<LoadInst, StoreInst>(op))
    return !op.isVolatile() && !op.isAtomic() &&
           is_contained<unsigned>(
               {NVPTXAS::ADDRESS_SPACE_GLOBAL, NVPTXAS::ADDRESS_SPACE_CONST},
               getLoadStoreAddressSpace(&op));
  if (isPurePtx(op))
    return true;
  if (isa<AllocaInst>(op) || op.mayReadOrWriteMemory() || !op.willReturn())
    return false;
  const auto *call = dyn_cast<CallBase>(&op);
  return !call || isPosition(call) ||
         (isa<IntrinsicInst>(call) && !call->isConvergent() &&
          !call->getCalledFunction()->getName().contains(".sreg."));
}

static unsigned accessesOf(BasicBlock *block) {
  return count_if(*block,
                  [](Instruction &op) { return op.mayReadOrWriteMemory(); });
}

namespace {

class PathFinder {
public:
  /// The path with the most accesses, of those that have no loop and that
  /// neighbouring threads take together.
  std::optional<Path> find(Function &kernel) {
    // In post order, a successor that has no score yet closes a loop.
    for (BasicBlock *block : post_order(&kernel))
      score(block);
    Path path;
    for (BasicBlock *block = &kernel.front(); block;
         block = steps[block].next) {
      if (!steps.contains(block))
        return std::nullopt;
      path.push_back(block);
    }
    return path;
  }

  /// Whether many threads may take another way that has accesses.
  bool hasRival(const Path &path) const {
    return any_of(steps, [&](const auto &step) {
      return accessesOf(step.first) && !is_contained(path, step.first);
    });
  }

private:
  struct Step {
    BasicBlock *next = nullptr;
    unsigned accesses = 0;
  };

  void score(BasicBlock *block) {
    auto *branch = dyn_cast<BranchInst>(block->getTerminator());
    if (branch ? branch->isConditional() && !isGuard(branch->getCondition())
               : !isa<ReturnInst>(block->getTerminator()))
      return;
    Step step;
    for (BasicBlock *next : successors(block))
      if (auto found = steps.find(next);
          found != steps.end() && !isRare(branch, next) &&
          (!step.next || found->second.accesses > step.accesses))
        step = {next, found->second.accesses};
    step.accesses += accessesOf(block);
    if (step.next || !branch)
      steps[block] = step;
  }

  /// As the body of `if i == 0` is.
  static bool isRare(BranchInst *branch, BasicBlock *next) {
    auto *test = branch->isConditional()
                     ? dyn_cast<ICmpInst>(branch->getCondition())
                     : nullptr;
    return test && test->isEquality() &&
           isa<Instruction>(test->getOperand(0)) &&
           (test->getPredicate() == CmpInst::ICMP_EQ) ==
               (branch->getSuccessor(0) == next);
  }

  /// Whether positions and parameters decide it, in a way that seldom differs
  /// between neighbours.
  bool isGuard(Value *value) {
    using namespace PatternMatch;
    auto *op = dyn_cast<Instruction>(value);
    if (!op || isPosition(op))
      return true;
    // A value that depends on itself is of a loop.
    if (auto [known, isNew] = guards.try_emplace(op, false); !isNew)
      return known->second;
    bool isSmooth =
        isa<ICmpInst, SelectInst, PHINode, FreezeInst, MinMaxIntrinsic,
            SExtInst, ZExtInst>(op) ||
        (isa<TruncInst>(op) && op->getType()->getScalarSizeInBits() >= 32) ||
        is_contained<unsigned>({Instruction::Add, Instruction::Sub,
                                Instruction::Mul, Instruction::Shl},
                               op->getOpcode()) ||
        match(op, m_DisjointOr(m_Value(), m_Value())) ||
        match(op, m_Not(m_Value())) ||
        // As a row that is known to be aligned is rounded.
        match(op, m_And(m_Value(), m_NegatedPower2())) ||
        (op->isBitwiseLogicOp() &&
         (op->getType()->isIntegerTy(1) || isUniform(op)));
    bool result = isSmooth && all_of(op->operands(), [&](Value *used) {
                    return isGuard(used);
                  });
    return guards[op] = result;
  }

  /// Whether a few instructions make it of parameters alone.
  static bool isUniform(Value *value, unsigned depth = 3) {
    auto *op = dyn_cast<Instruction>(value);
    return !op || (depth && isa<BinaryOperator, CastInst>(op) &&
                   all_of(op->operands(), [&](Value *used) {
                     return isUniform(used, depth - 1);
                   }));
  }

  DenseMap<BasicBlock *, Step> steps;
  DenseMap<Value *, bool> guards;
};

/// A thread's place along the axis on which threads are merged.
struct Place {
  Value *thread;
  Value *block;
  Value *blocks;
  /// `block * blockSize + thread`
  Value *inGrid;
};

/// Which threads of the launch one thread of the GPU stands for.
struct Mapping {
  ThreadMerging merging;
  /// Neighbours along the axis; or else those at one place in several blocks.
  bool takesNeighbours;
  unsigned blockSize;

  /// The instructions that give `Place::inGrid` plus a constant.
  std::map<Value *, int32_t> gridPositions;

  /// What stands for `op` in a thread at `place`, if it reads that.
  Value *positionFor(IRBuilder<> &builder, Instruction *op,
                     const Place &place) const {
    if (auto found = gridPositions.find(op); found != gridPositions.end())
      return builder.CreateNSWAdd(place.inGrid,
                                  builder.getInt32(found->second));
    return reads(op, Thread, merging.axis)  ? place.thread
           : reads(op, Block, merging.axis) ? place.block
           : reads(op, Grid, merging.axis)  ? place.blocks
                                            : nullptr;
  }

  Place place(IRBuilder<> &builder, Value *member, Value *blocks) const {
    auto read = [&](Coordinate coordinate) {
      return builder.CreateIntrinsic(registers[coordinate][merging.axis], {});
    };
    auto scaleAndAdd = [&](Value *value, unsigned scale, Value *rest) {
      Value *scaled =
          builder.CreateMul(value, builder.getInt32(scale), "", true, true);
      return builder.CreateAdd(scaled, rest, "", true, true);
    };
    Value *thread = read(Thread);
    Value *block = read(Block);
    if (!takesNeighbours) {
      block = scaleAndAdd(block, merging.factor, member);
      return {thread, block, blocks, scaleAndAdd(block, blockSize, thread)};
    }
    Value *inGrid = scaleAndAdd(scaleAndAdd(block, blockSize, thread),
                                merging.factor, member);
    Value *size = builder.getInt32(blockSize);
    block = builder.CreateUDiv(inGrid, size);
    return {builder.CreateNUWSub(inGrid, builder.CreateNUWMul(block, size)),
            block, blocks, inGrid};
  }
};

} // namespace

/// Most kernels read only their position in the grid. It need not be taken
/// apart into a block and a thread, which would hide that members are
/// neighbours.
static void findGridPositions(Function &kernel, Mapping &mapping) {
  Polynomials polynomials;
  for (Instruction &op : instructions(kernel)) {
    if (!op.getType()->isIntegerTy(32))
      continue;
    Polynomial sum = polynomials.of(&op);
    auto has = [&](Coordinate coordinate, unsigned times) {
      return any_of(sum.terms, [&](const auto &term) {
        return term.first.size() == 1 && term.second == times &&
               reads(term.first[0], coordinate, mapping.merging.axis);
      });
    };
    if (sum.terms.size() == 2 && has(Thread, 1) &&
        has(Block, mapping.blockSize) && isInt<16>(int32_t(sum.constant)))
      mapping.gridPositions[&op] = int32_t(sum.constant);
  }
}

/// A warp lies along x. So neighbours along it suit one thread only if their
/// stores become one; elsewhere they always do, and may share loads.
static std::optional<Mapping> chooseMapping(const Path &path, bool hasRival,
                                            const LaunchFacts &facts) {
  SmallVector<StoreInst *> stores;
  unsigned size = 0;
  unsigned accesses = 0;
  uint64_t widest = 1;
  for (BasicBlock *block : path)
    for (Instruction &op : *block) {
      ++size;
      if (!op.mayReadOrWriteMemory())
        continue;
      ++accesses;
      widest = std::max<uint64_t>(
          widest, op.getDataLayout().getTypeStoreSize(getLoadStoreType(&op)));
      if (auto *store = dyn_cast<StoreInst>(&op))
        stores.push_back(store);
    }
  if (stores.empty() || size > maxInstructions || accesses > maxAccesses)
    return std::nullopt;

  uint8_t factor =
      std::clamp<uint64_t>(LaunchFacts::alignment / widest, 2, maxFactor);
  Polynomials polynomials;
  auto widens = [&](StoreInst *store) {
    uint64_t bytes =
        store->getDataLayout().getTypeStoreSize(getLoadStoreType(store));
    Polynomial rest = polynomials.of(store->getPointerOperand());
    return std::erase_if(rest.terms,
                         [&](const auto &term) {
                           return term.first.size() == 1 &&
                                  reads(term.first[0], Thread, 0) &&
                                  term.second == bytes;
                         }) &&
           rest.trailingZeros() >= Log2_64(bytes * factor);
  };
  if (!hasRival && all_of(stores, widens))
    return Mapping{{factor, 0}, /*takesNeighbours=*/true, facts.block[0]};
  // Only such an axis is known to have several blocks.
  for (uint8_t axis : {2, 1, 0})
    if (facts.block[axis] > 1)
      return Mapping{{factor, axis}, axis != 0, facts.block[axis]};
  return std::nullopt;
}

namespace {

/// One thread's copy of the path.
class Member {
public:
  Member(const Path &path, const Mapping &mapping, Place place)
      : path(path), mapping(mapping), place(place) {}

  /// Copies the value, after those of its operands that have no copy yet.
  Value *copy(IRBuilder<> &builder, Value *value) {
    auto *op = dyn_cast<Instruction>(value);
    if (!op)
      return value;
    if (Value *known = copies.lookup(op))
      return known;
    if (Value *position = mapping.positionFor(builder, op, place))
      return copies[op] = position;
    if (auto *join = dyn_cast<PHINode>(op))
      return copy(builder, join->getIncomingValueForBlock(
                               *std::prev(find(path, join->getParent()))));
    Instruction *result = op->clone();
    for (Use &used : result->operands())
      used = copy(builder, used);
    result->insertInto(builder.GetInsertBlock(), builder.GetInsertPoint());
    return copies[op] = result;
  }

private:
  const Path &path;
  const Mapping &mapping;
  Place place;
  DenseMap<Value *, Value *> copies;
};

} // namespace

static Function *withGridParameter(Function &kernel) {
  SmallVector<Type *> types(kernel.getFunctionType()->params());
  types.push_back(Type::getInt32Ty(kernel.getContext()));
  Function *wider =
      Function::Create(FunctionType::get(kernel.getReturnType(), types, false),
                       kernel.getLinkage(), "", kernel.getParent());
  wider->takeName(&kernel);
  wider->copyAttributesFrom(&kernel);
  wider->copyMetadata(&kernel, 0);
  wider->splice(wider->begin(), &kernel);
  for (auto [before, after] : zip(kernel.args(), wider->args()))
    before.replaceAllUsesWith(&after);
  kernel.eraseFromParent();
  return wider;
}

/// Leaves the builder in a block that is reached if all take the path.
static void emitInStep(IRBuilder<> &builder, const Path &path,
                       const Mapping &mapping, Value *blocks,
                       BasicBlock *otherwise) {
  SmallVector<Member, maxFactor> members;
  Value *allDo = nullptr;
  for (unsigned index = 0; index < mapping.merging.factor; ++index) {
    Place place = mapping.place(builder, builder.getInt32(index), blocks);
    members.emplace_back(path, mapping, place);
    // If the last is in the grid, all are.
    if (index + 1 == mapping.merging.factor)
      allDo = builder.CreateICmpULT(place.block, blocks);
  }
  for (auto [block, next] : zip(path, drop_begin(path))) {
    auto *branch = cast<BranchInst>(block->getTerminator());
    for (Member &member : members) {
      if (!branch->isConditional())
        break;
      Value *goes = member.copy(builder, branch->getCondition());
      allDo = builder.CreateLogicalAnd(allDo, branch->getSuccessor(0) == next
                                                  ? goes
                                                  : builder.CreateNot(goes));
    }
  }
  BasicBlock *inStep = BasicBlock::Create(builder.getContext(), "in.step",
                                          otherwise->getParent(), otherwise);
  builder.CreateCondBr(allDo, inStep, otherwise);
  builder.SetInsertPoint(inStep);
  for (BasicBlock *block : path)
    for (Instruction &op : *block)
      for (Member &member : members)
        if (!op.isTerminator())
          member.copy(builder, &op);
  builder.CreateRetVoid();
}

Function *backend::mergeThreads(Function &kernel, const LaunchFacts &facts,
                                ThreadMerging &merging) {
  // Any other loop would keep a thread busy, and be off the path.
  auto isEdge = [](Loop *loop) { return findOptionMDForLoop(loop, edgeLoop); };
  bool hasRoomForGrid =
      (kernel.arg_size() + 1) * sizeof(uint64_t) <= portableParameterBytes;
  if (!hasRoomForGrid || !facts.largeGrid || !facts.smallGrid ||
      !facts.block[0] ||
      kernel.getInstructionCount() > maxFactor * maxInstructions ||
      !all_of(instructions(kernel), isImpersonal) ||
      !all_of(LoopInfo(DominatorTree(kernel)), isEdge))
    return nullptr;
  PathFinder finder;
  std::optional<Path> path = finder.find(kernel);
  std::optional<Mapping> mapping =
      path ? chooseMapping(*path, finder.hasRival(*path), facts) : std::nullopt;
  if (!mapping)
    return nullptr;
  merging = mapping->merging;
  findGridPositions(kernel, *mapping);

  Function *merged = withGridParameter(kernel);
  Value *blocks = merged->getArg(merged->arg_size() - 1);
  SmallVector<Instruction *> old(make_pointer_range(instructions(merged)));
  BasicBlock *body = &merged->front();
  LLVMContext &context = merged->getContext();
  BasicBlock *entry = BasicBlock::Create(context, "", merged, body);
  BasicBlock *inTurn = BasicBlock::Create(context, "in.turn", merged, body);
  BasicBlock *next = BasicBlock::Create(context, "", merged);
  BasicBlock *done = BasicBlock::Create(context, "", merged);
  IRBuilder<> builder(entry);
  emitInStep(builder, *path, *mapping, blocks, inTurn);

  builder.SetInsertPoint(inTurn);
  PHINode *member = builder.CreatePHI(builder.getInt32Ty(), 2);
  member->addIncoming(builder.getInt32(0), entry);
  Place place = mapping->place(builder, member, blocks);
  builder.SetInsertPoint(builder.CreateCondBr(
      builder.CreateICmpULT(place.block, blocks), body, done));
  for (Instruction *op : old) {
    if (Value *position = mapping->positionFor(builder, op, place))
      op->replaceAllUsesWith(position);
    if (isa<ReturnInst>(op)) {
      BranchInst::Create(next, op->getParent());
      op->eraseFromParent();
    }
  }

  builder.SetInsertPoint(next);
  Value *following = builder.CreateNUWAdd(member, builder.getInt32(1));
  member->addIncoming(following, next);
  builder.CreateCondBr(
      builder.CreateICmpULT(following, builder.getInt32(merging.factor)),
      inTurn, done);
  markLoop(next, {neverUnroll});
  builder.SetInsertPoint(done);
  builder.CreateRetVoid();
  return merged;
}
