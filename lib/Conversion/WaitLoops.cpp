#include "WaitLoops.h"

#include "kjit/Dialect/Analysis/Order.h"

#include "mlir/Analysis/CFGLoopInfo.h"
#include "mlir/IR/Dominance.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;
using lowering::WaitLoops;

namespace {

/// Where the values of one loop come from.
class Dependences {
public:
  explicit Dependences(const CFGLoop &loop) : loop(loop) {}

  /// Whether any of `values` depends on one that can be new in every round.
  bool reachState(llvm::SetVector<Value> values) {
    for (size_t next = 0; next < values.size(); ++next) {
      Value value = values[next];
      if (isa<BlockArgument>(value) &&
          value.getParentBlock() == loop.getHeader() && accumulates(value))
        return true;
      values.insert_range(inputsOf(value));
    }
    return false;
  }

private:
  SmallVector<Value> inputsOf(Value value) const {
    Block *block = value.getParentBlock();
    if (!loop.contains(block))
      return {};
    auto argument = dyn_cast<BlockArgument>(value);
    if (!argument)
      return value.getDefiningOp()->getOperands();
    SmallVector<Value> inputs;
    for (Block *from : block->getPredecessors())
      inputs.push_back(
          from->getTerminator()->getOperand(argument.getArgNumber()));
    return inputs;
  }

  /// Whether it is computed from a value that is computed from itself. One that
  /// is only passed round, as a flag is, has few values to take.
  bool accumulates(Value value) {
    llvm::SetVector<Value> choices;
    choices.insert(value);
    for (size_t next = 0; next < choices.size(); ++next) {
      Value choice = choices[next];
      Operation *op = choice.getDefiningOp();
      if (!op || isa<SelectOp, CastOp>(op)) {
        choices.insert_range(inputsOf(choice));
      } else if (!bounded.contains(op)) {
        if (!entered.insert(op).second ||
            llvm::any_of(inputsOf(choice),
                         [&](Value input) { return accumulates(input); }))
          return true;
        bounded.insert(op);
      }
    }
    return false;
  }

  const CFGLoop &loop;
  DenseSet<Operation *> entered;
  DenseSet<Operation *> bounded;
};

} // namespace

bool WaitLoops::involvesOthers(Operation *op) const {
  if (auto call = dyn_cast<CallOp>(op))
    return functionsThatInvolveOthers.contains(call.getCallee());
  return isa<AtomicOp, HintedLoadOp, FenceOp, SleepOp, BarrierOp,
             BarrierTallyOp, GridBarrierOp, SyncWarpOp, ShuffleOp, VoteOp,
             MatchOp, ActiveMaskOp>(op);
}

bool WaitLoops::isQuiet(Operation *op) const {
  if (auto call = dyn_cast<CallOp>(op))
    return quietFunctions.contains(call.getCallee());
  return involvesOthers(op) || isa<LoadOp, LocalOp, ReportOp>(op) ||
         isMemoryEffectFree(op);
}

bool WaitLoops::mayRunWithin(Operation *op) const {
  return members.contains(op->getBlock()) ||
         (!tests.empty() && !op->getParentOfType<FuncOp>().isKernel());
}

void WaitLoops::findIn(FuncOp function) {
  DominanceInfo dominance(function);
  CFGLoopInfo loops(dominance.getDomTree(&function.getBody()));
  for (CFGLoop *loop : loops.getLoopsInPreorder()) {
    bool isAllQuiet = true;
    bool hasOthers = false;
    llvm::SetVector<Value> deciding;
    for (Block *block : loop->blocks())
      for (Operation &op : *block) {
        isAllQuiet &= isQuiet(&op);
        hasOthers |= involvesOthers(&op);
        if (isa<CondBranchOp>(op) || (involvesOthers(&op) && !isa<SleepOp>(op)))
          deciding.insert_range(op.getOperands());
      }
    // A loop that writes and keeps to itself most likely has its state in
    // memory, and is better left alone.
    if (!(isAllQuiet || hasOthers) ||
        Dependences(*loop).reachState(std::move(deciding)))
      continue;

    SmallVector<Block *> outside;
    loop->getExitBlocks(outside);
    exits.insert_range(outside);
    members.insert_range(loop->blocks());
    SmallVector<Block *> exiting;
    loop->getExitingBlocks(exiting);
    exiting.push_back(loop->getHeader());
    tests[loop->getHeader()] = exiting.front()->getTerminator();
  }
}

WaitLoops::WaitLoops(ModuleOp module) {
  SmallVector<FuncOp> functions = calleesFirst(module);
  for (FuncOp function : functions) {
    auto ops = llvm::make_pointer_range(function.getBody().getOps());
    if (llvm::all_of(ops, [&](Operation *op) { return isQuiet(op); }))
      quietFunctions.insert(function.getName());
    if (llvm::any_of(ops, [&](Operation *op) { return involvesOthers(op); }))
      functionsThatInvolveOthers.insert(function.getName());
  }
  for (FuncOp function : functions)
    if (!function.getBody().hasOneBlock())
      findIn(function);
}
