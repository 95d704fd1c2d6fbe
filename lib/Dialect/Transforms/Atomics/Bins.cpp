// A real block keeps a bin for each of a target's first elements. The bins
// start as the identity, and the block applies those that have changed when it
// ends. An update of any other element goes to memory as before, so the size
// that a launch states only decides whether this pays.
//
// Few bins get several copies, side by side, among which the lanes are spread.

#include "Bins.h"

#include "../Loops/Edits.h"
#include "../Threads/Selects.h"
#include "../Threads/SharedRoom.h"
#include "kjit/ABI/PtxLimits.h"
#include "kjit/ABI/TargetSizes.h"
#include "kjit/Dialect/IR/Facts.h"
#include "kjit/Runtime/Cpu.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;
using enum BinaryKind;
using Values = LoopBuilder::Values;

/// The bytes for each thread that copies may fill, if it makes many updates,
/// and if it makes few.
static constexpr uint64_t bytesForMany = 64;
static constexpr uint64_t bytesForFew = 8;
/// With more for each thread, too few blocks would be alive at once.
static constexpr uint64_t mostBytesForThread = 160;
static constexpr uint64_t leastRoom = 16 << 10;
/// Stands for a block's size that is not known.
static constexpr uint64_t usualThreads = 256;

static unsigned sizeDigitOf(Value array, const LaunchFacts &facts) {
  while (auto view = array.getDefiningOp<ViewOp>())
    array = view.getSource();
  return digitOf(facts.targetSizes, array);
}

bool kj::wantsBins(const Update &update, bool repeats,
                   const LaunchFacts &facts) {
  AtomicOp atomic = update.atomic;
  unsigned digit = sizeDigitOf(atomic.getArray(), facts);
  bool isContended =
      update.isIrregular || (update.variation.meets(Variation::rounds) &&
                             !update.variation.meets(Variation::threads));
  return digit && update.hasOneTarget &&
         (digit <= smallTarget.digit || (repeats && isContended));
}

namespace {

class Bins {
public:
  Bins(const Update &first, Frame &frame)
      : frame(frame), target(AtomicOp(first.atomic).getArray()),
        how(first.how()), where(first.atomic->getLoc()) {}

  bool takes(const Update &update) const {
    return update.how() == how &&
           isSameValue(AtomicOp(update.atomic).getArray(), target);
  }
  unsigned sizeDigit() const {
    return sizeDigitOf(target, factsOf(frame.outermost()));
  }

  /// Shared memory adds only 32-bit integers in one step, so those count.
  bool counts() const {
    bool isSlow = how.type.isFloat() ? !how.type.isHalf() : how.type.bytes == 8;
    return isSlow && llvm::all_of(atomics, [&](AtomicOp atomic) {
             return atomic.getKind() == AtomicKind::add &&
                    constantOf(atomic.getValue()) ==
                        Scalar::ofInt64(1).cast(how.type);
           });
  }
  Operator inBins() const {
    return counts() ? Operator{AtomicKind::add, dtype::uint32} : how;
  }

  /// `spread` of the `capacity` entries may go to copies.
  void emit(size_t number, int64_t capacity, int64_t spread) {
    LoopBuilder b(where, frame.outermost().getOperation());
    bins = addSharedArray(b, "bins" + std::to_string(number), inBins().type,
                          capacity);
    measure(b, capacity, spread);
    shareOut(b, b.binary(Mul, held, copies), [&](Value entry) {
      StoreOp::create(b, inBins().identity(b), bins, asIndex(b, entry));
    });
    for (AtomicOp atomic : atomics)
      redirect(atomic);
    b.setInsertionPoint(frame.afterAll());
    shareOut(b, held, [&](Value bin) { flush(b, bin); });
  }

  SmallVector<AtomicOp> atomics;

private:
  static Value asIndex(ScalarBuilder &b, Value word) {
    return b.cast(word, dtype::int64);
  }

  void measure(LoopBuilder &b, int64_t capacity, int64_t spread) {
    IRMapping clones;
    target = computeBefore(b, target, Invariants(frame.outermost()), clones);
    Value size = b.index(1);
    for (unsigned axis = 0; axis < cast<ArrayType>(target.getType()).getRank();
         ++axis) {
      Value extent = DimOp::create(b, target, axis);
      size = b.binary(Mul, size, extent);
      extents.push_back(b.cast(extent, dtype::uint32));
    }
    held = b.cast(b.binary(Min, size, b.index(capacity)), dtype::uint32);
    thread = b.cast(frame.thread, dtype::uint32);
    copies = b.like(held, 1);
    for (unsigned count = 2; count <= runtime::warpSize; count *= 2) {
      Value fit = b.compare(Comparison::Le, held, b.like(held, spread / count));
      copies = b.select(fit, b.like(held, count), copies);
    }
  }

  /// Runs `action` in some thread of the block for each number below `count`.
  void shareOut(LoopBuilder &b, Value count,
                function_ref<void(Value)> action) const {
    b.loopWhile(thread, [&](ValueRange current, LoopBuilder::Test require) {
      require(b.compare(Comparison::Lt, current[0], count));
      action(current[0]);
      return Values{
          b.binary(Add, current[0], b.cast(frame.threads, dtype::uint32))};
    });
  }

  /// Any number stands for one of the copies.
  Value entryOf(ScalarBuilder &b, Value bin, Value copy) const {
    copy = b.binary(And, copy, b.binary(Sub, copies, b.like(copies, 1)));
    return asIndex(b, b.binary(Add, b.binary(Mul, bin, copies, /*exact=*/true),
                               copy, /*exact=*/true));
  }

  /// The atomic stays for the elements that have no bin.
  void redirect(AtomicOp atomic) const {
    LoopBuilder b(atomic.getOperation());
    Value bin = b.like(held, 0);
    for (auto [extent, index] : llvm::zip(extents, atomic.getIndices()))
      bin = b.binary(Add, b.binary(Mul, bin, extent),
                     b.cast(index, dtype::uint32));
    auto toBin = [&] {
      Value operand =
          counts() ? b.like(bin, 1) : Operator::operandOf(b, atomic);
      Value old =
          AtomicOp::create(b, operand.getType(), inBins().combiningKind(), bins,
                           entryOf(b, bin, thread), operand, Value());
      if (counts())
        b.branchOn(
            b.compare(Comparison::Eq, old, b.like(old, -1)),
            [&] { carry(b, atomic); }, [] {});
    };
    Block *direct = nullptr;
    b.branchOn(b.compare(Comparison::Lt, bin, held), toBin,
               [&] { direct = b.getInsertionBlock(); });
    atomic->moveBefore(&direct->back());
  }

  /// For a count that has wrapped round.
  void carry(ScalarBuilder &b, AtomicOp atomic) const {
    Value lost = b.constant(Scalar::ofInt64(int64_t(1) << 32).cast(how.type));
    cast<AtomicOp>(b.clone(*atomic)).getValueMutable().set(lost);
  }

  void flush(LoopBuilder &b, Value bin) const {
    Value identity = how.identity(b);
    Type stored = cast<ArrayType>(bins.getType()).getElementType();
    auto addCopy = [&](ValueRange round) {
      // Neighbours start at different copies, and so in different banks.
      Value copy = b.binary(Add, b.cast(round[0], dtype::uint32), thread);
      Value part = LoadOp::create(b, stored, bins, entryOf(b, bin, copy));
      return Values{counts() ? b.binary(Add, round[1], asIndex(b, part))
                             : how.combine(b, round[1], part)};
    };
    Value total = b.loopOver(asIndex(b, copies),
                             counts() ? b.index(0) : identity, addCopy)[0];
    if (counts()) {
      Value isEmpty = b.compare(Comparison::Eq, total, b.index(0));
      total = b.select(isEmpty, identity, b.cast(total, how.type));
    }
    how.apply(b, total, [&] {
      Operator::Element element{target, {}};
      Value rest = bin;
      for (size_t axis = extents.size(); axis--;) {
        Value index = axis ? b.binary(Mod, rest, extents[axis]) : rest;
        element.second.insert(element.second.begin(), asIndex(b, index));
        rest = b.binary(FloorDiv, rest, extents[axis]);
      }
      return element;
    });
  }

  Frame &frame;
  Value target;
  Operator how;
  mlir::Location where;
  Value bins;
  /// These are `ui32`s. `held` elements have a bin.
  SmallVector<Value, 3> extents;
  Value held;
  Value copies;
  Value thread;
};

} // namespace

SmallVector<mlir::Location> kj::useBins(ArrayRef<Update> updates, bool repeats,
                                        Frame &frame) {
  ForOp whole = frame.outermost();
  LaunchFacts facts = factsOf(whole);
  std::vector<Bins> all;
  for (const Update &update : updates) {
    Value target = AtomicOp(update.atomic).getArray();
    if (!wantsBins(update, repeats, facts) ||
        !Invariants(whole).contains(target))
      continue;
    auto bins = llvm::find_if(
        all, [&](const Bins &each) { return each.takes(update); });
    (bins == all.end() ? all.emplace_back(update, frame) : *bins)
        .atomics.push_back(update.atomic);
  }

  uint64_t threads = facts.block[0]
                         ? facts.block[0] * facts.block[1] * facts.block[2]
                         : usualThreads;
  uint64_t room =
      std::min(llvm::alignDown(sharedRoomOf(whole->getParentOfType<ModuleOp>()),
                               storageAlignment),
               std::max(leastRoom, threads * mostBytesForThread));
  uint64_t forCopies =
      std::min(threads * (repeats ? bytesForMany : bytesForFew), room / 2);
  SmallVector<mlir::Location> redirected;
  for (unsigned digit : {smallTarget.digit, mediumTarget.digit})
    for (auto [number, bins] : llvm::enumerate(all)) {
      if (bins.sizeDigit() != digit)
        continue;
      ScalarType entry = bins.inBins().type;
      uint64_t largest = uint64_t(1) << digit;
      uint64_t spread = forCopies / all.size() / entry.bytes;
      uint64_t capacity =
          std::min(std::max(largest, spread), room / entry.bytes);
      if (capacity < largest / 4)
        continue;
      room -= std::min(room, sharedBytesFor(entry, int64_t(capacity)));
      for (AtomicOp atomic : bins.atomics)
        redirected.push_back(atomic.getLoc());
      bins.emit(number, capacity, std::min(spread, capacity));
    }
  if (!redirected.empty()) {
    ScalarBuilder b(whole);
    BarrierOp::create(b);
  }
  return redirected;
}
