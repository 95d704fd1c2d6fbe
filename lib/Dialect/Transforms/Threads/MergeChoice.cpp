#include "MergeChoice.h"

#include "../Loops/Sizes.h"

#include <set>

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

static constexpr unsigned maxFactor = 4;
static constexpr unsigned maxScattered = 4;

static uint64_t itemBytesOf(const Access &access) {
  return scalarTypeOf(access.array.getType().getElementType()).bytes;
}

/// Whether a real thread can take several along the axis, and leave few idle.
static bool hasRoomAlong(unsigned axis, const LaunchFacts &facts) {
  // Without a span, only such an axis is known to have several blocks.
  if (!facts.span[0])
    return facts.block[axis] > 1;
  return facts.span[axis] == LaunchFacts::longSpan ||
         facts.span[axis] % (facts.block[axis] * maxFactor) == 0;
}

/// Neighbours along z or y, which may share loads; or else threads of several
/// blocks. A narrow block's warp runs on along y.
static std::optional<ThreadMapping> mergeAcrossWarps(uint8_t factor,
                                                     const LaunchFacts &facts) {
  constexpr unsigned narrowest = 8;
  for (uint8_t axis : {2, 1, 0})
    if (hasRoomAlong(axis, facts))
      return ThreadMapping{.factor = factor,
                           .axis = axis,
                           .takesNeighbours =
                               axis == 2 ||
                               (axis == 1 && facts.block[0] >= narrowest)};
  return std::nullopt;
}

/// What the accesses in the path's loops cost the cache, for each of the
/// launch's warps and in reads of one line.
static double costInLoops(const CommonPath &path, const ThreadMapping &mapping,
                          const Dependence &dependence, Accesses &accesses) {
  constexpr double scattered = 16;
  auto key = [](const Access &access, const Polynomial &offset) {
    return std::pair(access.array.getAsOpaquePointer(), offset.terms);
  };
  std::set<std::pair<void *, decltype(Polynomial::terms)>> loaded;
  double cost = 0;
  for (Operation *op : path.ops) {
    std::optional<Access> access =
        isa<ForOp>(op->getParentOp()) ? accesses.of(op) : std::nullopt;
    if (!access || access->array.getDefiningOp<LocalOp>())
      continue;
    auto differsAlong = [&](unsigned axis) {
      return !isa<LoadOp>(op) || dependence.of(op->getResult(0))
                                     .meets(Variation::withThread(axis) |
                                            Variation::withBlock(axis));
    };
    Polynomial offset = accesses.offsetOf(*access);
    std::optional<Polynomial> inWarp = accesses.strideAlong(0, offset);
    bool isDense =
        !inWarp || std::abs(inWarp->asConstant().value_or(INT32_MAX)) <=
                       LaunchFacts::alignment;
    double lines = !differsAlong(0)                               ? 1
                   : !isDense                                     ? scattered
                   : mapping.axis == 0 && mapping.takesNeighbours ? 2.5
                                                                  : 1.5;
    std::optional<Polynomial> stride =
        mapping.takesNeighbours && isa<LoadOp>(op)
            ? accesses.strideAlong(mapping.axis, offset)
            : std::nullopt;
    if (!stride)
      cost += lines * (differsAlong(mapping.axis) ? mapping.factor : 1);
    for (unsigned member = 0; stride && member < mapping.factor; ++member)
      cost +=
          lines *
          loaded
              .insert(key(*access,
                          offset + *stride * Polynomial::ofConstant(member)))
              .second;
  }
  return cost / mapping.factor;
}

/// A thread with a long loop has loads enough in flight, so merging pays only
/// if it saves many, and they are much of the work.
static std::optional<ThreadMapping> chooseForLoops(const CommonPath &path,
                                                   const LaunchFacts &facts,
                                                   const Dependence &dependence,
                                                   Accesses &accesses) {
  constexpr double worthwhile = 0.75;
  constexpr double instructionsForLine = 6;
  constexpr size_t maxCarried = 6;
  uint64_t size = 0;
  for (Operation *op : path.ops) {
    size += isa<ForOp>(op->getParentOp()) ? ownSize(op) : 0;
    if (isa<AtomicOp>(op) ||
        (isa<ContinueOp>(op) && op->getNumOperands() > maxCarried))
      return std::nullopt;
  }
  double alone = costInLoops(path, {}, dependence, accesses);
  if (double(size) > alone * instructionsForLine)
    return std::nullopt;
  SmallVector<std::optional<ThreadMapping>, 2> candidates{
      mergeAcrossWarps(maxFactor, facts)};
  if (hasRoomAlong(0, facts) && !path.hasRival)
    candidates.emplace_back(
        ThreadMapping{.factor = maxFactor, .takesNeighbours = true});
  std::optional<ThreadMapping> best;
  double least = alone * worthwhile;
  for (const std::optional<ThreadMapping> &each : candidates)
    if (double cost =
            each ? costInLoops(path, *each, dependence, accesses) : least;
        cost < least) {
      least = cost;
      best = each;
    }
  return best;
}

/// A warp lies along x. So neighbours along it suit one thread only if their
/// stores become one, or else their loads.
std::optional<ThreadMapping> kj::chooseMerge(FuncOp kernel,
                                             const CommonPath &path,
                                             const Dependence &dependence,
                                             Formulas &formulas) {
  LaunchFacts facts = factsOf(kernel);
  Accesses accesses(kernel, dependence, formulas);
  SmallVector<Access, 2> stores;
  SmallVector<Access, 2> loads;
  bool hasAtomics = false;
  bool mayTakeNeighbours = !path.hasRival;
  uint64_t size = path.guards.size();
  unsigned count = 0;
  unsigned scattered = 0;
  uint64_t widest = 1;
  SmallVector<Operation *> ops(path.ops);
  for (Block *block : path.tail)
    llvm::append_range(ops, llvm::make_pointer_range(*block));
  for (Operation *op : ops) {
    std::optional<Access> access = accesses.of(op);
    // LLVM keeps a local array in registers, unless its indices vary.
    if (access && access->array.getDefiningOp<LocalOp>()) {
      if (!accesses.offsetOf(*access).asConstant())
        return std::nullopt;
      continue;
    }
    size += ownSize(op);
    if (!access)
      continue;
    ++count;
    std::optional<Polynomial> stride =
        accesses.strideAlong(0, accesses.offsetOf(*access));
    bool moves = !stride || !stride->terms.empty();
    if (isa<AtomicOp>(op)) {
      hasAtomics = true;
      // Unless they will be combined, scattered atomics are what a kernel waits
      // for, and a warp's are quickest side by side.
      if (!stride && (!digitOf(facts.targetSizes, access->array) ||
                      ++scattered > maxScattered))
        return std::nullopt;
      mayTakeNeighbours &= !moves || !stride;
      continue;
    }
    widest = std::max(widest, itemBytesOf(*access));
    bool isInTail = llvm::is_contained(path.tail, op->getBlock());
    if (isa<StoreOp>(op)) {
      mayTakeNeighbours &= !isInTail;
      stores.push_back(std::move(*access));
    } else if (moves && !isInTail) {
      loads.push_back(std::move(*access));
    }
  }
  if ((stores.empty() && (!hasAtomics || loads.empty())) ||
      size > maxMergedInstructions || count > maxMergedAccesses)
    return std::nullopt;
  if (llvm::any_of(path.ops, llvm::IsaPred<ForOp>))
    return chooseForLoops(path, facts, dependence, accesses);

  uint8_t factor =
      std::clamp<uint64_t>(LaunchFacts::alignment / widest, 2, maxFactor);
  auto widens = [&](const Access &access) {
    Polynomial offset = accesses.offsetOf(access);
    std::optional<Polynomial> stride = accesses.strideAlong(0, offset);
    return stride && stride->asConstant() == itemBytesOf(access) &&
           accesses.alignmentOf(access.array,
                                offset - *stride * formulas.placeInGrid(0)) >=
               itemBytesOf(access) * factor;
  };
  if (mayTakeNeighbours && hasRoomAlong(0, facts) &&
      llvm::all_of(stores.empty() ? loads : stores, widens))
    return ThreadMapping{.factor = factor, .takesNeighbours = true};
  return mergeAcrossWarps(factor, facts);
}
