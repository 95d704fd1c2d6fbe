#include "ExpressionBody.h"
#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Analysis/Origins.h"
#include "kjit/Dialect/IR/ScalarBuilder.h"
#include "kjit/Dialect/Transforms/Passes.h"
#include "kjit/Dialect/Transforms/Remarks.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_RESOLVEOVERLAP
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

/// Whether `position` is always `index`, which runs over `extent`. Broadcasts
/// that lead from that extent back to it cannot have stretched anything.
static bool isSameIndex(Value position, Value index, Value extent) {
  Value reached = extent;
  while (auto broadcast = position.getDefiningOp<BroadcastIndexOp>()) {
    if (broadcast.getExtent() != reached)
      return false;
    reached = broadcast.getFull();
    position = broadcast.getIndex();
  }
  return position == index && reached == extent;
}

static bool readsElementWritten(Operation *op, AssignOp assign) {
  ElementalOp elemental = assign.getElemental();
  auto load = dyn_cast<LoadOp>(op);
  return load && load.getArray() == assign.getArray() &&
         llvm::all_of(llvm::zip(load.getIndices(),
                                elemental.getBody().getArguments(),
                                elemental.getShape()),
                      [](auto axis) { return std::apply(isSameIndex, axis); });
}

/// Writing an element early is harmless if no later element reads it: each
/// read is of other memory, or of the very element about to be written. These
/// are the arrays of which neither is known.
static SetVector<Value> hazardsOf(AssignOp assign, const Origins &origins) {
  SetVector<Value> hazards;
  for (OpOperand *read : readsOf(assign.getElemental().getBody()))
    if (!readsElementWritten(read->getOwner(), assign) &&
        origins.mayOverlap(assign.getArray(), read->get()))
      hazards.insert(read->get());
  return hazards;
}

/// A temporary of a fixed size costs less than the test, and taking the address
/// of a thread's own array would keep it out of registers.
static bool isWorthTesting(AssignOp assign, ArrayRef<Value> hazards) {
  AddressSpace space = assign.getArray().getType().getSpace();
  return (space == AddressSpace::Global || space == AddressSpace::Shared) &&
         !llvm::all_of(assign.getElemental().getShape(),
                       [](Value extent) { return constantOf(extent); }) &&
         llvm::all_of(hazards, [&](Value array) {
           return array != assign.getArray() &&
                  array.getParentRegion() == assign->getParentRegion() &&
                  cast<ArrayType>(array.getType()).getSpace() == space;
         });
}

namespace {

struct ResolveOverlap : kj::impl::ResolveOverlapBase<ResolveOverlap> {
  void runOnOperation() override {
    for (AssignOp assign : collect<AssignOp>(getOperation())) {
      SetVector<Value> hazards = hazardsOf(assign, getAnalysis<Origins>());
      if (hazards.empty()) {
        assign.setDirect(true);
        ++numDirect;
      } else if (isWorthTesting(assign, hazards.getArrayRef())) {
        ScalarBuilder builder(assign);
        Value all;
        for (Value array : hazards) {
          Value apart = DisjointOp::create(builder, assign.getArray(), array);
          all = all ? builder.binary(BinaryKind::And, all, apart) : apart;
        }
        assign.getDirectIfMutable().assign(all);
        kj::remark(assign.getLoc(), "may-overlap"_diag,
                   "this assignment tests whether its sides overlap, and goes "
                   "through a temporary array if they do");
      } else {
        kj::remark(assign.getLoc(), "may-overlap"_diag,
                   "this assignment goes through a temporary array, since its "
                   "sides may overlap");
      }
    }
  }
};

} // namespace
