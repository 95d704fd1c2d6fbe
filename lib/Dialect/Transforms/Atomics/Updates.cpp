// An update may wait until its kernel ends if nobody could notice: the kernel
// does nothing to that element but apply the same operator, and it has no way
// to tell the host or another kernel that it is done, or to wait for them.

#include "Updates.h"

#include "../Threads/Selects.h"
#include "kjit/Dialect/Analysis/Loops.h"
#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Analysis/Threads.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

static bool isShared(Value array) {
  return cast<ArrayType>(array.getType()).getSpace() == AddressSpace::Shared;
}

bool kj::staysInBlock(Operation *op) {
  if (auto atomic = dyn_cast<AtomicOp>(op);
      atomic && isShared(atomic.getArray()))
    return true;
  return isImpersonal(op) || isa<CheckOp, RaiseOp>(op) ||
         (seesNeighbours(op) && !isa<GridBarrierOp>(op));
}

bool kj::mayPutOffAtomics(FuncOp kernel) {
  SmallVector<Operation *> ops = collect<Operation *>(kernel);
  return factsOf(kernel).disjointArrays &&
         llvm::any_of(ops, llvm::IsaPred<AtomicOp>) &&
         llvm::all_of(ops, staysInBlock);
}

/// Whether data may end the loop, and it reads some element in every round.
static bool mayPoll(ArrayRef<Block *> loop, Variation ofExits,
                    Invariants fixed) {
  auto check = [&](LoadOp load) {
    bool rereads =
        load.getArray().getType().getSpace() != AddressSpace::Local &&
        llvm::all_of(load->getOperands(),
                     [&](Value used) { return fixed.contains(used); });
    return rereads ? WalkResult::interrupt() : WalkResult::advance();
  };
  return ofExits.meets(Variation::data) &&
         llvm::any_of(loop, [&](Block *block) {
           return block->walk(check).wasInterrupted();
         });
}

/// Whether a loop might end only when somebody else writes an element.
static bool mayWait(Region &region, const Dependence &dependence,
                    DominanceInfo &dominance) {
  if (hasFlatLoop(region)) {
    CFGLoopInfo nest(dominance.getDomTree(&region));
    for (CFGLoop *loop : nest.getLoopsInPreorder()) {
      SmallVector<Block *> exiting;
      loop->getExitingBlocks(exiting);
      Variation ofExits;
      for (Block *block : exiting) {
        auto test = dyn_cast<CondBranchOp>(block->back());
        ofExits = ofExits | (test ? dependence.of(test.getCondition())
                                  : Variation::anything);
      }
      if (mayPoll(loop->getBlocks(), ofExits, Invariants(*loop)))
        return true;
    }
  }
  return llvm::any_of(region.getOps<ForOp>(), [&](ForOp loop) {
    SmallVector<Block *> blocks(llvm::make_pointer_range(loop.getBody()));
    return (loop.hasBreaks() &&
            mayPoll(blocks, dependence.of(loop), Invariants(loop))) ||
           mayWait(loop.getBody(), dependence, dominance);
  });
}

/// Says whether the array was a view that only moves indices.
static bool takeOffView(AtomicOp atomic) {
  ScalarBuilder b(atomic);
  SmallVector<Value> indices(atomic.getIndices());
  Operation *view = atomic.getArray().getDefiningOp();
  if (auto slice = dyn_cast_if_present<SliceOp>(view)) {
    Value &index = indices[slice.getAxis()];
    if (slice.getStep())
      index = b.binary(BinaryKind::Mul, index, slice.getStep(), /*exact=*/true);
    index = b.binary(BinaryKind::Add, index, slice.getFirst(), /*exact=*/true);
  } else if (auto pick = dyn_cast_if_present<PickOp>(view)) {
    indices.insert(indices.begin() + pick.getAxis(), pick.getIndex());
  } else if (auto added = dyn_cast_if_present<NewAxisOp>(view)) {
    indices.erase(indices.begin() + added.getAxis());
  } else if (isa_and_present<TransposeOp>(view)) {
    std::ranges::reverse(indices);
  } else if (!isa_and_present<WidenOp>(view)) {
    return false;
  }
  atomic.getArrayMutable().set(cast<ViewOp>(view).getSource());
  atomic.getIndicesMutable().assign(indices);
  return true;
}

void kj::takeAtomicsOffViews(FuncOp kernel) {
  for (AtomicOp atomic : collect<AtomicOp>(kernel))
    for (bool wasOnView = true; wasOnView;)
      wasOnView = takeOffView(atomic);
}

/// As those of `min(out, 0, x)` and `max(out, 1, x)` do. If strides make them
/// one element, only the order of the updates changes, which is left open.
static bool elementsDiffer(AtomicOp one, AtomicOp other) {
  if (!isSameValue(one.getArray(), other.getArray()))
    return false;
  return llvm::any_of(llvm::zip(one.getIndices(), other.getIndices()),
                      [](auto pair) {
                        auto [left, right] = pair;
                        return integerOf(left) && integerOf(right) &&
                               integerOf(left) != integerOf(right);
                      });
}

SmallVector<AtomicOp> kj::findCombinable(FuncOp kernel, const Origins &origins,
                                         const Dependence &dependence) {
  DominanceInfo dominance(kernel);
  if (mayWait(kernel.getBody(), dependence, dominance))
    return {};
  Origins::Set touched;
  kernel.walk([&](Operation *op) {
    TypeSwitch<Operation *>(op).Case<LoadOp, StoreOp>(
        [&](auto access) { touched |= origins.of(access.getArray()); });
  });
  SmallVector<AtomicOp> atomics = collect<AtomicOp>(kernel);
  return llvm::filter_to_vector(atomics, [&](AtomicOp atomic) {
    const Origins::Set &target = origins.of(atomic.getArray());
    std::optional<Operator> how = Operator::of(atomic);
    return how && !target.empty() && origins.parameters().contains(target) &&
           !target.intersects(touched) &&
           llvm::all_of(atomics, [&](AtomicOp other) {
             return Operator::of(other) == how ||
                    !target.intersects(origins.of(other.getArray())) ||
                    elementsDiffer(atomic, other);
           });
  });
}

/// The blocks that only a test such as `threadIdx.x == 0` leads to.
static SmallVector<Block *> findLoneBlocks(FuncOp kernel,
                                           const Dependence &dependence) {
  SmallVector<Block *> blocks;
  kernel.walk([&](CondBranchOp branch) {
    auto test = branch.getCondition().getDefiningOp<CmpOp>();
    Variation variation = dependence.of(branch.getCondition());
    if (test && variation.meets(Variation::threads) &&
        !variation.meets(Variation::data) &&
        llvm::is_contained({Comparison::Eq, Comparison::Ne},
                           test.getComparison()))
      if (Block *lone =
              branch->getSuccessor(test.getComparison() == Comparison::Ne);
          lone->hasOneUse())
        blocks.push_back(lone);
  });
  return blocks;
}

static bool comesFromShared(Value value) {
  while (auto conversion = value.getDefiningOp<CastOp>())
    value = conversion.getInput();
  auto load = value.getDefiningOp<LoadOp>();
  return load && isShared(load.getArray());
}

SmallVector<Update> kj::describe(ArrayRef<AtomicOp> atomics,
                                 const Dependence &dependence,
                                 Formulas &formulas) {
  auto kernel = atomics.front()->getParentOfType<FuncOp>();
  bool hasBarrier = !collect<BarrierOp>(kernel).empty();
  SmallVector<Block *> lone = findLoneBlocks(kernel, dependence);
  DominanceInfo dominance(kernel);
  return llvm::map_to_vector(atomics, [&](AtomicOp atomic) {
    Update update{atomic, dependence.of(atomic.getArray())};
    update.hasOneTarget = !update.variation.meets(Variation::anything);
    for (Value index : atomic.getIndices()) {
      update.variation = update.variation | dependence.of(index);
      update.isIrregular |=
          dependence.kindOf(index, formulas) == Dependence::Kind::Unknown;
    }
    update.isForBlock =
        hasBarrier && (comesFromShared(atomic.getValue()) ||
                       llvm::any_of(lone, [&](Block *block) {
                         return dominance.dominates(block, atomic->getBlock());
                       }));
    return update;
  });
}
