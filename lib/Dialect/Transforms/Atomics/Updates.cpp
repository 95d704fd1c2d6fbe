// An update may wait until its kernel ends if nobody could notice: the kernel
// does nothing to that element but apply the same operator, and it has no way
// to tell the host or another kernel that it is done, or to wait for them.

#include "Updates.h"

#include "../Loops/Edits.h"
#include "../Loops/Sizes.h"
#include "../Threads/Selects.h"
#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Analysis/PolledLoads.h"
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
  return isImpersonal(op) || isa<CheckOp, RaiseOp, ReportOp>(op) ||
         (seesNeighbours(op) && !isa<GridBarrierOp>(op));
}

bool kj::mayPutOffAtomics(FuncOp kernel) {
  SmallVector<Operation *> ops = collect<Operation *>(kernel);
  return factsOf(kernel).disjointArrays &&
         llvm::any_of(ops, llvm::IsaPred<AtomicOp>) &&
         llvm::all_of(ops, staysInBlock);
}

/// Whether a loop may wait for somebody else to write an element.
static bool mayWait(FuncOp kernel) {
  auto isUncounted = [](ForOp loop) {
    return loop.hasBreaks() || hasFlatLoop(loop.getBody());
  };
  if (!hasFlatLoop(kernel.getBody()) &&
      llvm::none_of(allLoopsOf(kernel.getBody()), isUncounted))
    return false;
  auto module = kernel->getParentOfType<ModuleOp>();
  OwningOpRef<FuncOp> flat = kernel.clone();
  SymbolTable(module).insert(*flat);
  llvm::for_each(allLoopsOf(flat->getBody()), flatten);
  return !findPolledLoads(*flat, Origins(module)).empty();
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

/// How many atomics a nest that is marked to unroll runs on elements that only
/// counters pick, or that counters and checked data do.
static int64_t countPicked(ForOp loop, const Dependence &dependence,
                           Formulas &formulas) {
  auto isPicked = [&](AtomicOp atomic) {
    Variation variation;
    for (Value index : atomic.getIndices())
      variation = variation | dependence.of(index);
    // Only as copies can its rounds start their loads before the checks.
    if (variation.meets(Variation::data))
      return !loop.getBody().getOps<CheckOp>().empty() &&
             !llvm::all_of(atomic.getIndices(), [&](Value index) {
               return Invariants(loop).contains(index);
             });
    return variation.meets(Variation::rounds) &&
           !variation.meets(Variation::places);
  };
  if (loop.getUnroll() != Unrolling::fully)
    return 0;
  int64_t count = llvm::count_if(loop.getBody().getOps<AtomicOp>(), isPicked);
  for (ForOp inner : outerLoopsOf(loop.getBody()))
    count += countPicked(inner, dependence, formulas);
  return count * fixedRounds(loop, formulas).value_or(0);
}

void kj::unrollOverElements(FuncOp kernel) {
  constexpr int64_t maxElements = 16;
  constexpr uint64_t room = 1200;
  SmallVector<ForOp> nests =
      llvm::filter_to_vector(allLoopsOf(kernel.getBody()), [](ForOp loop) {
        auto outer = loop->getParentOfType<ForOp>();
        return loop.getUnroll() == Unrolling::fully &&
               !(outer && outer.getUnroll() == Unrolling::fully) &&
               !collect<AtomicOp>(loop).empty();
      });
  if (nests.empty())
    return;
  Origins origins(kernel->getParentOfType<ModuleOp>());
  Dependence dependence(kernel, origins);
  Formulas formulas(kernel);
  DenseSet<Region *> regions;
  for (ForOp nest : nests)
    if (int64_t count = countPicked(nest, dependence, formulas);
        count && count <= maxElements)
      regions.insert(nest->getParentRegion());
  // From the inside, since unrolling a loop erases its region.
  for (ForOp loop : allLoopsOf(kernel.getBody()))
    if (regions.erase(&loop.getBody()))
      unrollFixedLoops(loop.getBody(), room);
  if (regions.contains(&kernel.getBody()))
    unrollFixedLoops(kernel.getBody(), room);

  Formulas unrolled(kernel);
  for (AtomicOp atomic : collect<AtomicOp>(kernel))
    for (OpOperand &index : atomic.getIndicesMutable())
      if (Polynomial formula = unrolled.of(index.get());
          formula.isExact && formula.asConstant())
        index.set(
            ScalarBuilder(atomic).like(index.get(), *formula.asConstant()));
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

SmallVector<AtomicOp> kj::findCombinable(FuncOp kernel,
                                         const Origins &origins) {
  if (mayWait(kernel))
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
