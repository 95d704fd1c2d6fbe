// An integer that only a launch knows is taken for a typical extent, so that
// each formula is a number, and so is what a move adds to it: its pace. That
// follows an index through clamps, remainders and floats, as no proof could.

#include "Traffic.h"

#include "../Loops/Sizes.h"
#include "kjit/Dialect/Analysis/Flow.h"

#include "llvm/Support/SaveAndRestore.h"

#include <cmath>

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;
using Kind = Symbol::Kind;

static constexpr double typicalExtent = 1024;
static constexpr double typicalRounds = 16;
/// The pace of an index that comes from the data.
static constexpr double scattered = 1e9;
/// Memory moves in sectors of 32 bytes, and a warp has 32 threads.
static constexpr double mostSectors = 32;
/// A cache serves a line of four as quickly as one.
static constexpr double fewestSectors = 4;
static constexpr unsigned maxDepth = 64;

Traffic::Traffic(FuncOp kernel, const Dependence &dependence,
                 Formulas &formulas, Operation *ignored)
    : facts(factsOf(kernel)), dependence(dependence), formulas(formulas) {
  Accesses accesses(kernel, dependence, formulas);
  DenseSet<Block *> repeated = blocksOnCycles(kernel.getBody());
  for (Block *block : blocksInOrder(kernel.getBody())) {
    double rounds = 1;
    for (Block *around = block;;) {
      rounds *= repeated.contains(around) ? typicalRounds : 1;
      auto loop = dyn_cast<ForOp>(around->getParentOp());
      if (!loop)
        break;
      rounds *=
          loop == ignored
              ? 0
              : double(fixedRounds(loop, formulas).value_or(typicalRounds));
      around = loop->getBlock();
    }
    for (Operation &op : *block) {
      std::optional<Access> access = accesses.of(&op);
      if (!access || access->array.getType().getSpace() != AddressSpace::Global)
        continue;
      // A cache can serve the rest of a sector to a later load.
      double weight = rounds * (isa<LoadOp, HintedLoadOp>(op) ? 1 : 2);
      touches.push_back({*access, accesses.offsetOf(*access), weight});
    }
  }
}

Move Traffic::along(unsigned axis) const {
  return facts.block[axis] == 1 ? Move{axis, 0, 1} : Move{axis};
}

double Traffic::sizeOf(Symbol symbol) {
  if (symbol.kind != Kind::Stride)
    return symbol.value && symbol.value.getType().isInteger(1) ? 1
                                                               : typicalExtent;
  auto array = cast<ArrayType>(symbol.value.getType());
  double item = scalarTypeOf(array.getElementType()).bytes;
  // Where nothing is known, the array is likeliest to be part of a C array.
  unsigned finest =
      finestAxisOf(symbol.value, facts).value_or(array.getRank() - 1);
  return item * (symbol.axis == finest ? 2 : typicalExtent);
}

double Traffic::sizeOf(const Polynomial &formula) {
  double largest = 0;
  for (const auto &[product, coefficient] : formula.terms) {
    double term = std::abs(double(coefficient));
    for (unsigned number : product)
      term *= sizeOf(formulas.symbol(number));
    largest = std::max(largest, term);
  }
  return largest;
}

double Traffic::paceOf(const Polynomial &formula) {
  double pace = 0;
  for (const auto &[product, coefficient] : formula.terms) {
    auto size = double(coefficient);
    double gain = 0;
    for (unsigned number : product) {
      Symbol symbol = formulas.symbol(number);
      gain = gain * sizeOf(symbol) + size * paceOf(symbol);
      size *= sizeOf(symbol);
    }
    pace += gain;
  }
  return pace;
}

double Traffic::paceOf(Symbol symbol) {
  if (symbol.kind == Kind::Counter)
    return paceOf(loopCountedBy(symbol.value).getStart());
  if (symbol.kind == Kind::Number)
    return symbol.value.getType().isInteger(1) ? 0 : paceOfOpaque(symbol.value);
  if (!symbol.isPlace() || symbol.axis != move.axis)
    return 0;
  return symbol.coordinate == Coordinate::thread_idx ? move.threads
                                                     : move.blocks;
}

double Traffic::paceOf(Value number) {
  if (!isScalar(number.getType()) || number.getType().isInteger(1))
    return 0;
  return number.getType().isInteger() ? paceOf(formulas.of(number))
                                      : paceOfOpaque(number);
}

double Traffic::paceOfOpaque(Value number) {
  if (!dependence.of(number).meets(Variation::withThread(move.axis) |
                                   Variation::withBlock(move.axis)))
    return 0;
  if (auto [known, isNew] = paces.try_emplace(number, 0);
      !isNew || depth == maxDepth)
    return known->second;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  Operation *op = number.getDefiningOp();
  double pace = 0;
  auto consider = [&](Value part) {
    if (double own = paceOf(part); std::abs(own) > std::abs(pace))
      pace = own;
  };
  if (!op) {
    for (OpOperand *source : sourcesOf(cast<BlockArgument>(number)))
      consider(source->get());
  } else if (!isComputation(op)) {
    // Such as the start of a row, which many threads may read.
    llvm::for_each(op->getOperands(), consider);
    pace = pace != 0 || !isa<LoadOp>(op) ? scattered : 0;
  } else if (isa<FloorDivOp, ShrOp>(op)) {
    double size = sizeOf(op->getOperand(1));
    pace = std::trunc(paceOf(op->getOperand(0)) /
                      (isa<ShrOp>(op) ? std::exp2(size) : std::max(size, 1.0)));
  } else if (isa<ModOp>(op) ||
             (isa<AndOp>(op) && constantOf(op->getOperand(1)))) {
    pace = paceOf(op->getOperand(0));
    if (pace != scattered)
      pace = std::fmod(
          pace, std::max(sizeOf(op->getOperand(1)) + isa<AndOp>(op), 1.0));
  } else {
    llvm::for_each(op->getOperands(), consider);
  }
  return paces[number] = pace;
}

SmallVector<double> Traffic::costsOf(Move next) {
  move = next;
  paces.clear();
  SmallVector<double> costs;
  for (const Weighed &touch : touches) {
    double pace = std::abs(paceOf(touch.offset));
    // What is far apart costs pages too, and a typical extent may be a small
    // one.
    double sectors = pace < mostSectors
                         ? std::max(pace, fewestSectors)
                         : mostSectors + 2 * std::log2(pace / mostSectors);
    costs.push_back(touch.weight * sectors);
  }
  return costs;
}

double Traffic::costOf(Move move) { return llvm::sum_of(costsOf(move)); }

double Traffic::costOfEither(Move one, Move other) {
  double cost = 0;
  for (auto [first, second] : llvm::zip(costsOf(one), costsOf(other)))
    cost += std::min(first, second);
  return cost;
}

SmallVector<unsigned, 3> Traffic::rank(ArrayRef<unsigned> axes) {
  std::array<double, 3> costs{};
  for (unsigned axis : axes)
    costs[axis] = costOf(along(axis));
  SmallVector<unsigned, 3> ranked(axes);
  std::ranges::sort(
      ranked, {}, [&](unsigned axis) { return std::pair(costs[axis], axis); });
  return ranked;
}

const Access &Traffic::gainsMost(Move worse, Move better) {
  SmallVector<double> gains = costsOf(worse);
  for (auto [gain, cost] : llvm::zip(gains, costsOf(better)))
    gain -= cost;
  return touches[llvm::max_element(gains) - gains.begin()].access;
}
