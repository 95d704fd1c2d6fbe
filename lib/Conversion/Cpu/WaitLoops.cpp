#include "WaitLoops.h"

#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Analysis/Loops.h"
#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Analysis/Threads.h"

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

  /// The header's arguments that `values` depend on, and that can be new in
  /// every round.
  SmallVector<Value> stateBehind(llvm::SetVector<Value> values) {
    SmallVector<Value> state;
    for (size_t next = 0; next < values.size(); ++next) {
      Value value = values[next];
      if (isa<BlockArgument>(value) &&
          value.getParentBlock() == loop.getHeader() && accumulates(value))
        state.push_back(value);
      values.insert_range(inputsOf(value));
    }
    return state;
  }

  /// Whether every round adds to an argument of the header.
  bool isCounter(Value argument) const {
    return llvm::all_of(inputsOf(argument), [&](Value input) {
      Operation *op = input.getDefiningOp();
      return !loop.contains(input.getParentBlock()) ||
             (isa_and_present<AddOp, SubOp, SaturatingAddOp>(op) &&
              llvm::is_contained(op->getOperands(), argument));
    });
  }

private:
  SmallVector<Value> inputsOf(Value value) const {
    if (!loop.contains(value.getParentBlock()))
      return {};
    auto argument = dyn_cast<BlockArgument>(value);
    if (!argument)
      return value.getDefiningOp()->getOperands();
    SmallVector<Value> inputs;
    for (OpOperand *source : sourcesOf(argument))
      inputs.push_back(source->get());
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

bool lowering::isVolatileLoad(Operation *op) {
  auto load = dyn_cast<HintedLoadOp>(op);
  return load && load.getHint() == LoadHint::cv;
}

void WaitLoops::Traits::add(Traits other) {
  isQuiet &= other.isQuiet;
  involvesOthers |= other.involvesOthers;
  polls |= other.polls;
}

WaitLoops::Traits WaitLoops::traitsOf(Operation *op) const {
  if (auto call = dyn_cast<CallOp>(op))
    return functions.lookup_or(call.getCallee(), Traits{.isQuiet = false});
  bool polls = isa<FenceOp, SleepOp>(op) || isVolatileLoad(op) ||
               (isa<AtomicOp>(op) && !op->use_empty());
  bool involvesOthers = polls || isa<AtomicOp>(op) || isCollective(op);
  return {involvesOthers || isa<LoadOp, HintedLoadOp, LocalOp, ReportOp>(op) ||
              isMemoryEffectFree(op),
          involvesOthers, polls};
}

bool WaitLoops::mayRunWithin(Operation *op) const {
  return members.contains(op->getBlock()) ||
         (!loops.empty() && !op->getParentOfType<FuncOp>().isKernel());
}

void WaitLoops::findIn(FuncOp function) {
  Loops nest(function);
  for (CFGLoop *loop : nest.all()) {
    Traits all;
    llvm::SetVector<Value> deciding;
    for (Block *block : loop->blocks())
      for (Operation &op : *block) {
        Traits own = traitsOf(&op);
        all.add(own);
        if (isa<CondBranchOp>(op) || (own.involvesOthers && !isa<SleepOp>(op)))
          deciding.insert_range(op.getOperands());
      }
    // To watch a loop makes fibers of the threads. So one that most likely
    // works, with its state in memory or in values, is left alone.
    if (!all.isQuiet && !all.involvesOthers)
      continue;
    Dependences dependences(*loop);
    SmallVector<Value> state = dependences.stateBehind(std::move(deciding));
    if (llvm::any_of(state, [&](Value value) {
          return !all.polls || dependences.isCounter(value);
        }))
      continue;

    SmallVector<Block *> outside;
    loop->getExitBlocks(outside);
    exits.insert_range(outside);
    members.insert_range(loop->blocks());
    SmallVector<Block *> exiting;
    loop->getExitingBlocks(exiting);
    exiting.push_back(loop->getHeader());
    loops[loop->getHeader()] = {exiting.front()->getTerminator(),
                                std::move(state)};
  }
}

WaitLoops::WaitLoops(ModuleOp module) {
  SmallVector<FuncOp> ordered = calleesFirst(module);
  for (FuncOp function : ordered) {
    Traits all;
    for (Operation &op : function.getBody().getOps())
      all.add(traitsOf(&op));
    functions[function.getName()] = all;
  }
  for (FuncOp function : ordered)
    findIn(function);
}
