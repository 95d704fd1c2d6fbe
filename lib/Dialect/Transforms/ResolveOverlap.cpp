#include "ExpressionBody.h"
#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Analysis/Origins.h"
#include "kjit/Dialect/IR/ScalarBuilder.h"
#include "kjit/Dialect/Transforms/Passes.h"
#include "kjit/Dialect/Transforms/Remarks.h"
#include "kjit/Support/Placement.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_RESOLVEOVERLAP
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

namespace {

/// A read, in an assignment's expression, of memory that it may write.
struct Hazard {
  Value array;
  /// It reads at the index being written, if each of these pairs is equal.
  bool isInStep = false;
  SmallVector<std::pair<Value, Value>> extents;
};

} // namespace

static bool isOutside(Value value, ElementalOp elemental) {
  return !elemental.getBody().isAncestor(value.getParentRegion());
}

/// A broadcast keeps the index unless it stretches the axis. Those that lead
/// from the assignment's extent back to it cannot have stretched anything.
static Hazard describe(OpOperand &read, ElementalOp elemental) {
  Hazard hazard{read.get()};
  auto load = dyn_cast<LoadOp>(read.getOwner());
  if (!load || load.getIndices().size() != elemental.getShape().size())
    return hazard;
  for (auto [given, index, full] :
       llvm::zip_equal(load.getIndices(), elemental.getBody().getArguments(),
                       elemental.getShape())) {
    Value position = throughDots(given);
    size_t before = hazard.extents.size();
    Value reached = full;
    while (auto broadcast = position.getDefiningOp<BroadcastIndexOp>()) {
      if (!isOutside(broadcast.getExtent(), elemental) ||
          !isOutside(broadcast.getFull(), elemental))
        return {read.get()};
      hazard.extents.emplace_back(broadcast.getExtent(), broadcast.getFull());
      reached =
          broadcast.getExtent() == reached ? broadcast.getFull() : Value();
      position = throughDots(broadcast.getIndex());
    }
    if (position != index)
      return {read.get()};
    if (reached == full)
      hazard.extents.truncate(before);
  }
  hazard.isInStep = true;
  return hazard;
}

/// Views that differ at most in the indices that they pick from one contiguous
/// array, such as two of its rows, are the same or share nothing.
static bool areSameOrDisjoint(Value first, Value second) {
  if (first == second)
    return true;
  while (first != second) {
    auto left = first.getDefiningOp<ViewOp>();
    auto right = second.getDefiningOp<ViewOp>();
    if (!left || !right || !isa<PickOp, SliceOp, TransposeOp>(left) ||
        left->getName() != right->getName() ||
        left->getAttrDictionary() != right->getAttrDictionary())
      return false;
    if (!isa<PickOp>(left) && !llvm::equal(left->getOperands().drop_front(),
                                           right->getOperands().drop_front()))
      return false;
    first = left.getSource();
    second = right.getSource();
  }
  // Slices and picks of a contiguous array name no element twice.
  while (cast<ArrayType>(first.getType()).getLayout() == Layout::Strided) {
    auto view = first.getDefiningOp<ViewOp>();
    if (!view || !isa<PickOp, SliceOp, TransposeOp>(view))
      return false;
    first = view.getSource();
  }
  return true;
}

/// Writing an element early is harmless if no later element reads it: each
/// load is from other memory, or from the very element about to be written.
static SmallVector<Hazard> findHazards(AssignOp assign,
                                       const Origins &origins) {
  ElementalOp elemental = assign.getElemental();
  SmallVector<Hazard> hazards;
  for (OpOperand *read : readsOf(elemental.getBody())) {
    if (!origins.mayOverlap(assign.getArray(), read->get()))
      continue;
    Hazard hazard = describe(*read, elemental);
    if (!hazard.isInStep || !hazard.extents.empty() ||
        !areSameOrDisjoint(assign.getArray(), hazard.array))
      hazards.push_back(std::move(hazard));
  }
  return hazards;
}

static bool fitsRegisters(ValueRange shape, ArrayType type) {
  int64_t bytes = scalarTypeOf(type.getElementType()).bytes;
  for (Value extent : shape) {
    std::optional<Scalar> known = constantOf(extent);
    if (!known || known->asSigned() > placement::registerBytes / bytes)
      return false;
    bytes *= std::max<int64_t>(known->asSigned(), 1);
  }
  return true;
}

/// A temporary in registers costs less than the test, and taking the address of
/// a small array would keep that out of them.
static bool isWorthTesting(AssignOp assign, ArrayRef<Hazard> hazards) {
  ElementalOp elemental = assign.getElemental();
  Value base = assign.getArray();
  while (auto view = base.getDefiningOp<ViewOp>())
    base = view.getSource();
  auto type = cast<ArrayType>(base.getType());
  ValueRange shape = elemental.getShape();
  if (auto alloc = base.getDefiningOp<AllocOp>())
    shape = alloc.getShape();
  else if (auto temporary = base.getDefiningOp<MaterializeOp>())
    shape = temporary.getElemental().getShape();
  else if (auto named = base.getDefiningOp<IndexedOp>())
    shape = named.getShape();
  return type.getSpace() != AddressSpace::Local &&
         !fitsRegisters(shape, type) &&
         !fitsRegisters(elemental.getShape(), assign.getArray().getType()) &&
         llvm::all_of(hazards, [&](const Hazard &hazard) {
           return (hazard.isInStep || hazard.array != assign.getArray()) &&
                  isOutside(hazard.array, elemental);
         });
}

static Value isHarmless(ScalarBuilder &builder, Value written,
                        ArrayRef<Hazard> hazards) {
  Value no = builder.constant(Scalar::ofBool(false));
  Value harmless = builder.constant(Scalar::ofBool(true));
  for (const Hazard &hazard : hazards) {
    auto clobbers = [&](bool inStep) -> Value {
      return ClobbersOp::create(builder, written, hazard.array, inStep);
    };
    Value harms = clobbers(hazard.isInStep);
    for (auto [extent, full] : hazard.extents) {
      Value isStretched = builder.compare(Comparison::Ne, extent, full);
      harms = builder.select(isStretched, clobbers(false), harms);
    }
    harmless = builder.select(harms, no, harmless);
  }
  return harmless;
}

namespace {

struct ResolveOverlap : kj::impl::ResolveOverlapBase<ResolveOverlap> {
  void runOnOperation() override {
    for (AssignOp assign : collect<AssignOp>(getOperation()))
      if (!assign.getDirect())
        resolve(assign);
  }

  void resolve(AssignOp assign) {
    SmallVector<Hazard> hazards = findHazards(assign, getAnalysis<Origins>());
    if (hazards.empty()) {
      assign.setDirect(true);
      ++numDirect;
    } else if (isWorthTesting(assign, hazards)) {
      ScalarBuilder builder(assign);
      assign.getDirectIfMutable().assign(
          isHarmless(builder, assign.getArray(), hazards));
      kj::remark(assign.getLoc(), "may-overlap"_diag,
                 "this assignment tests whether its sides overlap, and goes "
                 "through a temporary array if they do");
    } else {
      kj::remark(assign.getLoc(), "may-overlap"_diag,
                 "this assignment goes through a temporary array, since its "
                 "sides may overlap");
    }
  }
};

} // namespace
