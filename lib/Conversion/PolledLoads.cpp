// A test that ends a loop may read the same element in every round, although
// the loop does not write it. If nothing else can end the loop, or if it
// sleeps, looks at the clock or has an atomic, then it waits for that element.

#include "PolledLoads.h"

#include "mlir/Analysis/CFGLoopInfo.h"
#include "mlir/IR/Dominance.h"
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
          stored |= origins.of(store.getArray());
      }
  }

  void addPolled(DenseSet<Operation *> &polled) {
    SmallVector<CFGLoop::Edge> exits;
    loop.getExitEdges(exits);
    SmallVector<Operation *> loads;
    for (auto [from, to] : exits) {
      auto test = dyn_cast<CondBranchOp>(from->getTerminator());
      bool isFailure = !to->getOps<ReportOp>().empty();
      if (test && !isFailure && !isSteady(test.getCondition(), loads) && !idles)
        return;
    }
    polled.insert_range(loads);
  }

private:
  bool mayOthersWrite(LoadOp load) const {
    const Origins::Set &own = origins.of(load.getArray());
    return !own.intersects(stored) &&
           (own.intersects(origins.parameters()) ||
            load.getArray().getType().getSpace() == AddressSpace::Shared);
  }

  /// Whether only another's write could change it from round to round. If so,
  /// it adds the loads that would see the write.
  bool isSteady(Value condition, SmallVector<Operation *> &loads) const {
    llvm::SetVector<Value> inputs;
    inputs.insert(condition);
    SmallVector<Operation *> found;
    for (size_t next = 0; next < inputs.size(); ++next) {
      Value value = inputs[next];
      if (!loop.contains(value.getParentBlock()))
        continue;
      Operation *op = value.getDefiningOp();
      auto load = dyn_cast_if_present<LoadOp>(op);
      if (load ? !mayOthersWrite(load) : !op || !isMemoryEffectFree(op))
        return false;
      if (load)
        found.push_back(load);
      inputs.insert_range(op->getOperands());
    }
    loads.append(found);
    return true;
  }

  const CFGLoop &loop;
  const Origins &origins;
  Origins::Set stored;
  bool idles = false;
};

} // namespace

DenseSet<Operation *> lowering::findPolledLoads(FuncOp function,
                                                const Origins &origins) {
  DenseSet<Operation *> polled;
  if (function.getBody().hasOneBlock())
    return polled;
  DominanceInfo dominance(function);
  CFGLoopInfo nest(dominance.getDomTree(&function.getBody()));
  for (CFGLoop *loop : nest.getLoopsInPreorder())
    LoopTests(*loop, origins).addPolled(polled);
  return polled;
}
