// A test that ends a loop may read the same element in every round, although
// the loop does not write it. If nothing else can end the loop, or if it
// sleeps, looks at the clock or has an atomic, then it waits for that element.

#include "kjit/Dialect/Analysis/PolledLoads.h"

#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Analysis/Loops.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace {

class LoopTests {
public:
  LoopTests(const CFGLoop &loop, const Origins &origins)
      : loop(loop), origins(origins) {
    for (Block *block : loop.blocks())
      for (Operation &op : *block) {
        idles |= isa<SleepOp, ClockOp, AtomicOp>(op);
        if (auto store = dyn_cast<StoreOp>(op))
          stores.push_back(store);
        if (auto test = dyn_cast<CondBranchOp>(op);
            test && !loop.isLoopExiting(block))
          conditions.push_back(test.getCondition());
      }
  }

  void addPolled(DenseSet<Operation *> &polled) {
    SmallVector<CFGLoop::Edge> exits;
    loop.getExitEdges(exits);
    SmallVector<Operation *> loads;
    for (auto [from, to] : exits) {
      auto test = dyn_cast<CondBranchOp>(from->getTerminator());
      bool isFailure = llvm::any_of(*to, llvm::IsaPred<ReportOp, RaiseOp>);
      if (test && !isFailure && !isSteady(test.getCondition(), loads) && !idles)
        return;
    }
    polled.insert_range(loads);
  }

private:
  static bool isOtherElement(StoreOp store, LoadOp load) {
    auto differ = [](auto indices) {
      auto [a, b] = indices;
      return constantOf(a) && constantOf(b) && constantOf(a) != constantOf(b);
    };
    return store.getArray() == load.getArray() &&
           llvm::any_of(llvm::zip(store.getIndices(), load.getIndices()),
                        differ);
  }

  bool onlyOthersWrite(LoadOp load) const {
    const Origins::Set &own = origins.of(load.getArray());
    auto misses = [&](StoreOp store) {
      return !own.intersects(origins.of(store.getArray())) ||
             isOtherElement(store, load);
    };
    return (own.intersects(origins.parameters()) ||
            load.getArray().getType().getSpace() == AddressSpace::Shared) &&
           llvm::all_of(stores, misses);
  }

  /// What a round makes the value from.
  SmallVector<Value> inputsOf(Value value) const {
    if (!loop.contains(value.getParentBlock()))
      return {};
    auto argument = dyn_cast<BlockArgument>(value);
    if (!argument)
      return value.getDefiningOp()->getOperands();
    SmallVector<Value> inputs;
    for (OpOperand *source : sourcesOf(argument))
      if (loop.contains(source->getOwner()->getBlock()))
        inputs.push_back(source->get());
    return inputs;
  }

  /// Whether a round computes the variable from its own last value, as it does
  /// a counter. A copy of that value does not count.
  bool advances(BlockArgument variable) const {
    llvm::SetVector<std::pair<Value, unsigned>> steps;
    steps.insert({variable, false});
    for (size_t next = 0; next < steps.size(); ++next) {
      auto [value, isComputed] = steps[next];
      if (value == variable && isComputed)
        return true;
      for (Value input : inputsOf(value))
        steps.insert({input, isComputed || isa<OpResult>(value)});
    }
    return false;
  }

  /// Whether only another's write could keep changing it from round to round.
  /// If so, it adds the loads that would see the write.
  bool isSteady(Value condition, SmallVector<Operation *> &loads) const {
    llvm::SetVector<Value> inputs;
    inputs.insert(condition);
    SmallVector<Operation *> found;
    bool dependsOnPath = false;
    for (size_t next = 0; next < inputs.size(); ++next) {
      Value value = inputs[next];
      Block *block = value.getParentBlock();
      if (!loop.contains(block))
        continue;
      Operation *op = value.getDefiningOp();
      if (auto load = dyn_cast_if_present<LoadOp>(op)) {
        if (!onlyOthersWrite(load))
          return false;
        found.push_back(load);
      } else if (op ? !isMemoryEffectFree(op)
                    : block == loop.getHeader() &&
                          advances(cast<BlockArgument>(value))) {
        return false;
      }
      SmallVector<Value> sources = inputsOf(value);
      if (!op && sources.size() > 1 && !std::exchange(dependsOnPath, true))
        inputs.insert_range(conditions);
      inputs.insert_range(sources);
    }
    loads.append(found);
    return true;
  }

  const CFGLoop &loop;
  const Origins &origins;
  SmallVector<StoreOp> stores;
  /// Those that choose a path within the loop.
  SmallVector<Value> conditions;
  bool idles = false;
};

} // namespace

DenseSet<Operation *> kj::findPolledLoads(FuncOp function,
                                          const Origins &origins) {
  DenseSet<Operation *> polled;
  Loops nest(function);
  for (CFGLoop *loop : nest.all())
    LoopTests(*loop, origins).addPolled(polled);
  return polled;
}
