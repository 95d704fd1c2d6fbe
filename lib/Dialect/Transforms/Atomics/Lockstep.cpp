#include "Lockstep.h"

#include "../Loops/Edits.h"
#include "../Loops/Sizes.h"
#include "../Threads/WholeWarp.h"
#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Analysis/Threads.h"
#include "kjit/Runtime/Cpu.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

/// The most instructions of a thread whose work is light.
static constexpr uint64_t maxLight = 600;

static constexpr Variation blocks{Variation::places.bits &
                                  ~Variation::threads.bits};

namespace {

/// Tells which choices do not differ in some way.
struct Agreement {
  bool onChoice(Operation *terminator) {
    if (auto loop = dyn_cast<ForOp>(terminator))
      return !dependence.of(loop).meets(along);
    auto branch = dyn_cast<CondBranchOp>(terminator);
    if (!branch)
      return true;
    SetVector<Value> inputs;
    inputs.insert(branch.getCondition());
    for (size_t next = 0; next < inputs.size(); ++next) {
      Value value = inputs[next];
      Operation *op = value.getDefiningOp();
      if (!dependence.of(value).meets(along) || isSameInWarp(op) ||
          (isa_and_present<BarrierTallyOp>(op) && !along.meets(blocks)))
        continue;
      if (isComputation(op) && !isa<PositionOp, LaneOp>(op))
        inputs.insert_range(op->getOperands());
      else if (!op && value.getParentBlock() == branch->getBlock() &&
               headsSimpleLoop(branch->getBlock()))
        for (OpOperand *source : sourcesOf(cast<BlockArgument>(value)))
          inputs.insert(source->get());
      else
        return false;
    }
    return true;
  }

  /// With one way in and one way round, no branch within it chooses between
  /// values for the header, as `Dependence` fears.
  bool headsSimpleLoop(Block *block) {
    auto isLatch = [&](Block *from) {
      return dominance.dominates(block, from);
    };
    return llvm::hasNItems(block->getPredecessors(), 2) &&
           llvm::count_if(block->getPredecessors(), isLatch) == 1;
  }

  /// As `threadIdx.x // 32` and `threadIdx.x < 32` are.
  bool isSameInWarp(Operation *op) {
    if (!onlyInWarp || !isa_and_present<FloorDivOp, ShrOp, CmpOp>(op) ||
        !op->getOperand(0).getType().isInteger())
      return false;
    Polynomial rest = formulas.of(op->getOperand(0));
    rest = rest - formulas.position(Coordinate::thread_idx, 0);
    WideInt border = integerOf(op->getOperand(1)).value_or(0);
    unsigned width = factsOf(op).block[0];
    if (!rest.isExact || rest.asConstant() != 0 || border <= 0 || !width ||
        width % runtime::warpSize)
      return false;
    if (isa<ShrOp>(op))
      return border >= llvm::Log2_32(runtime::warpSize);
    auto test = dyn_cast<CmpOp>(op);
    return border % runtime::warpSize == 0 &&
           (!test || llvm::is_contained({Comparison::Lt, Comparison::Ge},
                                        test.getComparison()));
  }

  const Dependence &dependence;
  Formulas &formulas;
  Variation along;
  bool onlyInWarp = false;
  DominanceInfo dominance;
};

} // namespace

/// The blocks that some may run and others not, after a choice and before all
/// its ways have met again.
static SetVector<Block *> blocksDecidedBy(Operation *terminator,
                                          PostDominanceInfo &postDominance) {
  SetVector<Block *> decided;
  if (auto loop = dyn_cast<ForOp>(terminator))
    decided.insert_range(llvm::make_pointer_range(loop.getBody()));
  auto follow = [&](Block *from) {
    for (Block *next : from->getSuccessors())
      if (!postDominance.properlyPostDominates(next, terminator->getBlock()))
        decided.insert(next);
  };
  size_t next = decided.size();
  for (follow(terminator->getBlock()); next < decided.size(); ++next)
    follow(decided[next]);
  return decided;
}

/// Whether threads that do not come to it may have to have ended.
static bool mayCountOnEnds(Operation *op) {
  return isCollective(op) && !isInWholeWarp(op);
}

/// Whether a thread that fails a check may thereby miss one of those.
static bool mayFailTooSoon(FuncOp kernel) {
  auto holdsCheck = [](Operation &op) {
    return !collect<CheckOp>(&op).empty();
  };
  auto holdsMeeting = [](Operation &op) {
    return llvm::any_of(collect<Operation *>(&op), mayCountOnEnds);
  };
  SetVector<Block *> later;
  for (Block &block : kernel.getBody())
    if (auto first = llvm::find_if(block, holdsCheck); first != block.end()) {
      if (std::any_of(first, block.end(), holdsMeeting))
        return true;
      later.insert_range(block.getSuccessors());
    }
  for (size_t next = 0; next < later.size(); ++next) {
    if (llvm::any_of(*later[next], holdsMeeting))
      return true;
    later.insert_range(later[next]->getSuccessors());
  }
  return false;
}

bool kj::canMeetAtEnd(FuncOp kernel, const Dependence &dependence,
                      Formulas &formulas) {
  SmallVector<Operation *> ops = collect<Operation *>(kernel);
  if (llvm::none_of(ops, mayCountOnEnds))
    return true;
  if (mayFailTooSoon(kernel))
    return false;
  Agreement inBlock{dependence, formulas, Variation::threads};
  Agreement inWarp{dependence, formulas, Variation::threads, true};
  PostDominanceInfo postDominance(kernel);
  return llvm::all_of(ops, [&](Operation *choice) {
    if (inBlock.onChoice(choice))
      return true;
    auto check = [&](Operation *op) {
      bool isMissed = isa<BarrierOp, BarrierTallyOp>(op) ||
                      (mayCountOnEnds(op) && !inWarp.onChoice(choice));
      return isMissed ? WalkResult::interrupt() : WalkResult::advance();
    };
    return llvm::none_of(
        blocksDecidedBy(choice, postDominance),
        [&](Block *block) { return block->walk(check).wasInterrupted(); });
  });
}

static bool flatLoopsAgree(Region &region, Agreement &agreement) {
  if (!hasFlatLoop(region))
    return true;
  CFGLoopInfo nest(agreement.dominance.getDomTree(&region));
  SmallVector<Block *> exiting;
  for (CFGLoop *loop : nest.getLoopsInPreorder())
    loop->getExitingBlocks(exiting);
  return llvm::all_of(exiting, [&](Block *block) {
    return agreement.onChoice(block->getTerminator());
  });
}

Workload kj::workloadOf(FuncOp kernel, const Dependence &dependence,
                        Formulas &formulas) {
  if (mappingOf(kernel).mergesThreads())
    return Workload::Light;
  Agreement inGrid{dependence, formulas, blocks | Variation::data};
  if (!flatLoopsAgree(kernel.getBody(), inGrid))
    return Workload::Uneven;
  uint64_t size = sizeOf(kernel);
  for (ForOp loop : allLoopsOf(kernel.getBody())) {
    if (loop.getEdge())
      continue;
    bool stridesOverGrid =
        dependence.of(loop.getStart()).meets(blocks) && !loop.hasBreaks() &&
        !constantOf(loop.getStep()) &&
        !dependence.of(loop).meets(Variation::data) &&
        !(dependence.of(loop.getStop()) | dependence.of(loop.getStep()))
             .meets(blocks);
    std::optional<int64_t> rounds = fixedRounds(loop, formulas);
    if (!flatLoopsAgree(loop.getBody(), inGrid) ||
        !(rounds || stridesOverGrid || inGrid.onChoice(loop)))
      return Workload::Uneven;
    if (!stridesOverGrid)
      size += sizeOf(loop) * rounds.value_or(maxLight);
  }
  return size > maxLight ? Workload::Heavy : Workload::Light;
}
