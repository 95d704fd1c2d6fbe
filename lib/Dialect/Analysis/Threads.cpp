#include "kjit/Dialect/Analysis/Threads.h"

#include "kjit/Dialect/Analysis/Flow.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

bool kj::isCollective(Operation *op) {
  return isa<BarrierOp, BarrierTallyOp, GridBarrierOp, SyncWarpOp, ShuffleOp,
             VoteOp, MatchOp, ActiveMaskOp>(op);
}

bool kj::seesNeighbours(Operation *op) {
  return isCollective(op) || isa<LaneOp, SharedOp, DynamicSharedOp>(op);
}

bool kj::isImpersonal(Operation *op) {
  return isa<LoadOp, StoreOp, LocalOp, ForOp, FuncOp>(op) ||
         (isa<AtomicOp>(op) && op->use_empty()) ||
         (!op->getNumRegions() && isPure(op) && !seesNeighbours(op));
}

FuncOp kj::onlyKernelOf(ModuleOp module) {
  auto functions = module.getOps<FuncOp>();
  return llvm::hasSingleElement(functions) && (*functions.begin()).isKernel()
             ? *functions.begin()
             : FuncOp();
}

GridPlaces::GridPlaces(FuncOp function, unsigned axis) {
  function.walk([&](PositionOp read) {
    if (read.getAxis() == axis &&
        (read.getCoordinate() == Coordinate::thread_idx ||
         read.getCoordinate() == Coordinate::block_idx))
      reads.push_back(read);
  });
  Formulas formulas(function);
  Polynomial place = formulas.placeInGrid(axis);
  SetVector<Value> derived(llvm::from_range, reads);
  for (size_t next = 0; next < derived.size(); ++next) {
    Value value = derived[next];
    Polynomial rest = formulas.of(value) - place;
    if (std::optional<int64_t> constant = rest.asConstant();
        constant && rest.isExact && llvm::isInt<16>(*constant))
      places[value] = *constant;
    for (Operation *user : value.getUsers())
      if (isa<CastOp, AddOp, SubOp, MulOp>(user) &&
          scalarTypeOf(user->getResult(0).getType()).isInteger())
        derived.insert(user->getResult(0));
  }
}

bool GridPlaces::seesBlockBorders() const {
  SetVector<Value> parts(llvm::from_range, reads);
  for (size_t next = 0; next < parts.size(); ++next) {
    Value part = parts[next];
    if (places.contains(part))
      continue;
    for (Operation *user : part.getUsers()) {
      if (!isComputation(user))
        return true;
      parts.insert_range(user->getResults());
    }
  }
  return false;
}
