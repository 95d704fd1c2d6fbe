// The check of a label waits for the label's load, so a load behind the check
// would wait for memory a second time. It may start before the check if its
// address owes nothing to the data: the check is then not its own, and no proof
// of bounds rests on a check.

#include "EarlyLoads.h"

#include "../Loops/Checks.h"
#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/IR/ScalarBuilder.h"

#include "mlir/IR/Dominance.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

/// What passes one check is held in registers.
static constexpr int64_t maxBytes = 32;
static constexpr size_t maxSteps = 32;

namespace {

class Hoister {
public:
  Hoister(const Origins &origins, const Dependence &dependence)
      : origins(origins), dependence(dependence) {}

  /// Blocks must come after those that dominate them.
  void visit(Block *block) {
    Block *only = block->getSinglePredecessor();
    Stop stop =
        only && isa<BranchOp>(only->back()) ? atEnd.lookup(only) : Stop();
    for (Operation &op : llvm::make_early_inc_range(*block)) {
      if (auto check = dyn_cast<CheckOp>(op)) {
        if (!isOfData(check))
          stop = {};
        else if (!stop.check)
          stop = {check, maxBytes};
      } else if (auto load = dyn_cast<LoadOp>(op); load && stop.check) {
        int64_t bytes = scalarTypeOf(load.getType()).bytes;
        if (bytes <= stop.room && mayPass(load, stop.check)) {
          moveBefore(load, stop.check);
          stop.room -= bytes;
        }
      }
    }
    atEnd[block] = stop;
  }

private:
  /// The first of the checks that a load may pass.
  struct Stop {
    Operation *check = nullptr;
    int64_t room = 0;
  };

  bool comesOfData(Value value) const {
    return dependence.of(value).meets(Variation::data);
  }

  bool isOfData(CheckOp check) const {
    return isIndexCheck(check) && comparisonOf(check) &&
           comesOfData(check.getCondition());
  }

  bool mayPass(LoadOp load, Operation *check) const {
    if (load.getArray().getType().getSpace() != AddressSpace::Global ||
        !origins.isInvariant(load.getArray()))
      return false;
    SetVector<Value> parts;
    parts.insert_range(load->getOperands());
    for (size_t next = 0; next < parts.size(); ++next) {
      Value part = parts[next];
      if (next > maxSteps || comesOfData(part))
        return false;
      if (dominance.properlyDominates(part, check))
        continue;
      if (!isComputation(part.getDefiningOp()))
        return false;
      parts.insert_range(part.getDefiningOp()->getOperands());
    }
    return true;
  }

  void moveBefore(Operation *op, Operation *check) const {
    for (Value used : op->getOperands())
      if (!dominance.properlyDominates(used, check))
        moveBefore(used.getDefiningOp(), check);
    op->moveBefore(check);
  }

  const Origins &origins;
  const Dependence &dependence;
  DominanceInfo dominance;
  DenseMap<Block *, Stop> atEnd;
};

} // namespace

void kj::startLoadsBeforeChecks(FuncOp kernel, const Origins &origins,
                                const Dependence &dependence) {
  Hoister hoister(origins, dependence);
  for (Block *block : blocksInOrder(kernel.getBody()))
    hoister.visit(block);
}
