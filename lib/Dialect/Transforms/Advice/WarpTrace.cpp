#include "WarpTrace.h"

#include "kjit/Dialect/IR/Facts.h"

#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bit>

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

/// The rounds that are followed: of a loop without another in it, of a short
/// one that has one, and of a longer one.
static constexpr int64_t innerRounds = 64;
static constexpr int64_t shortRounds = 16;
static constexpr int64_t outerRounds = 2;
/// What a loop is taken to run if the data decide.
static constexpr int64_t guessedRounds = 8;
/// Past so many operations, one round of each loop is followed, and no call.
static constexpr int64_t operationBudget = 100000;

SmallVector<int64_t, warpLanes> Touch::units(int64_t unitBytes) const {
  SmallVector<int64_t, warpLanes> all;
  for (unsigned lane = 0; lane < warpLanes; ++lane)
    if (hasLane(lanes, lane))
      all.push_back(int64_t(uint64_t(addresses[lane]) / unitBytes));
  llvm::sort(all);
  all.erase(llvm::unique(all), all.end());
  return all;
}

namespace {

/// The lanes that come to a place, with the values that they bring.
struct Arrival {
  void add(const Arrival &more) {
    if (!lanes) {
      *this = more;
      return;
    }
    if (!more.lanes)
      return;
    for (auto [value, other] : llvm::zip(values, more.values)) {
      value.take(other, more.lanes);
      if (lanes & more.lanes)
        value.doubt(Certainty::Typical);
    }
    lanes |= more.lanes;
  }

  LaneMask lanes = 0;
  SmallVector<WarpValue, 0> values;
};

using Arrivals = DenseMap<Block *, Arrival>;

class Tracer {
public:
  Tracer(FuncOp kernel, const LaunchSketch &sketch, const WarpPlace &place)
      : values(kernel, sketch, place) {
    Arrivals none;
    follow(kernel.getBody(), {place.lanes}, 1, none);
  }

  WarpTrace trace;

private:
  Arrival arrivalOf(LaneMask lanes, ValueRange passed) const {
    Arrival arrival{lanes};
    for (Value value : passed)
      arrival.values.push_back(values[value]);
    return arrival;
  }

  /// Visits each block once, and gives what returns or continues. Breaks go to
  /// `outer`.
  Arrival follow(Region &region, const Arrival &start, double times,
                 Arrivals &outer) {
    llvm::ReversePostOrderTraversal<Block *> traversal(&region.front());
    SmallVector<Block *> blocks(traversal.begin(), traversal.end());
    DenseMap<Block *, size_t> order;
    for (auto [index, block] : llvm::enumerate(blocks))
      order[block] = index;

    Arrivals arrivals{{&region.front(), start}};
    Arrival end;
    // The last block of each flat loop that has been entered.
    SmallVector<size_t> lasts;
    for (auto [index, block] : llvm::enumerate(blocks)) {
      Arrival arrival = std::move(arrivals[block]);
      if (!arrival.lanes)
        continue;
      llvm::erase_if(lasts, [&](size_t last) { return last < index; });
      std::optional<size_t> last;
      for (Block *from : block->getPredecessors())
        if (order.contains(from) && order[from] >= index)
          last = std::max(last.value_or(0), order[from]);
      if (last)
        lasts.push_back(*last);
      for (auto [argument, value] :
           llvm::zip(block->getArguments(), arrival.values)) {
        value.doubt(last ? Certainty::Typical : Certainty::Exact);
        values.set(argument, std::move(value));
      }
      double often = times * std::pow(double(guessedRounds), lasts.size());
      for (Operation &op : block->without_terminator())
        run(&op, arrival.lanes, often);

      LaneMask lanes = arrival.lanes;
      TypeSwitch<Operation *>(block->getTerminator())
          .Case([&](BranchOp jump) {
            arrivals[jump.getDest()].add(arrivalOf(lanes, jump.getValues()));
          })
          .Case([&](CondBranchOp branch) { split(branch, lanes, arrivals); })
          .Case([&](ForOp loop) { repeat(loop, lanes, often, arrivals); })
          .Case([&](BreakOp leave) {
            outer[leave.getDest()].add(arrivalOf(lanes, leave.getValues()));
          })
          .Case<ContinueOp, ReturnOp>(
              [&](auto exit) { end.add(arrivalOf(lanes, exit.getValues())); });
    }
    return end;
  }

  /// The lanes in which the condition may be `wanted`. In `leads and x > 0`
  /// only the leader may go on, whatever `x` is.
  LaneMask lanesWhere(Value condition, bool wanted, unsigned depth = 6) const {
    const WarpValue &value = values[condition];
    if (value.certainty == Certainty::Exact)
      return wanted ? value.trueLanes() : ~value.trueLanes();
    Operation *op = depth ? condition.getDefiningOp() : nullptr;
    auto operand = [&](unsigned index, bool is) {
      return lanesWhere(op->getOperand(index), is, depth - 1);
    };
    if (isa_and_present<SelectOp>(op))
      return (operand(0, true) & operand(1, wanted)) |
             (operand(0, false) & operand(2, wanted));
    if (!isa_and_present<AndOp, OrOp>(op))
      return ~LaneMask();
    return isa<AndOp>(op) == wanted ? operand(0, wanted) & operand(1, wanted)
                                    : operand(0, wanted) | operand(1, wanted);
  }

  void split(CondBranchOp branch, LaneMask lanes, Arrivals &arrivals) const {
    Value condition = branch.getCondition();
    arrivals[branch.getTrueDest()].lanes |= lanes & lanesWhere(condition, true);
    arrivals[branch.getFalseDest()].lanes |=
        lanes & lanesWhere(condition, false);
  }

  Lanes roundsOf(ForOp loop, LaneMask lanes) const {
    const WarpValue &start = values[loop.getStart()];
    const WarpValue &stop = values[loop.getStop()];
    const WarpValue &step = values[loop.getStep()];
    bool isExact = std::max({start.certainty, stop.certainty,
                             step.certainty}) == Certainty::Exact;
    Lanes rounds{};
    for (unsigned lane = 0; lane < warpLanes; ++lane) {
      if (!hasLane(lanes, lane))
        continue;
      WideInt stride = step.numbers[lane];
      WideInt count =
          isExact && stride
              ? -floorDivide(WideInt(start.numbers[lane]) - stop.numbers[lane],
                             stride)
              : guessedRounds;
      rounds[lane] = int64_t(std::clamp<WideInt>(count, 0, INT64_MAX));
    }
    return rounds;
  }

  void repeat(ForOp loop, LaneMask lanes, double times, Arrivals &arrivals) {
    Lanes rounds = roundsOf(loop, lanes);
    int64_t most = std::ranges::max(rounds);
    int64_t followed = loop.getBody().getOps<ForOp>().empty() ? innerRounds
                       : most <= shortRounds                  ? shortRounds
                                                              : outerRounds;
    WarpValue step = values[loop.getStep()];
    WarpValue counter = values[loop.getStart()];
    counter.doubt(step.certainty);
    size_t firstTouch = trace.touches.size();
    Arrival going = arrivalOf(lanes, loop.getInitial());
    int64_t round = 0;
    for (;; ++round) {
      LaneMask done = 0;
      for (unsigned lane = 0; lane < warpLanes; ++lane)
        done |= LaneMask(rounds[lane] <= round) << lane;
      if (done & going.lanes)
        arrivals[loop.getDone()].add({done & going.lanes, going.values});
      going.lanes &= ~done;
      if (!going.lanes)
        return;
      if (round == followed || (round && !trace.isThorough))
        break;
      going.values.insert(going.values.begin(), counter);
      going = follow(loop.getBody(), going, times, arrivals);
      for (auto [number, by] : llvm::zip(counter.numbers, step.numbers))
        number = int64_t(uint64_t(number) + uint64_t(by));
    }
    for (Touch &touch : llvm::drop_begin(trace.touches, firstTouch))
      touch.times *= double(most) / double(round);
    for (WarpValue &value : going.values)
      value.doubt(Certainty::Typical);
    arrivals[loop.getDone()].add(going);
  }

  void call(CallOp op, LaneMask lanes, double times) {
    auto callee =
        symbols.lookupNearestSymbolFrom<FuncOp>(op, op.getCalleeAttr());
    Arrival results;
    if (trace.isThorough && running.insert(callee).second) {
      Arrivals none;
      results = follow(callee.getBody(), arrivalOf(lanes, op.getInputs()),
                       times, none);
      running.erase(callee);
    }
    results.values.resize(op.getNumResults());
    for (auto [result, value] : llvm::zip(op.getResults(), results.values))
      values.set(result, std::move(value));
  }

  void touch(Operation *op, TypedValue<ArrayType> array, ValueRange indices,
             LaneMask lanes, double times) {
    WarpValue element = values.elementOf(array, indices);
    Type type = array.getType().getElementType();
    bool isKnown = element.certainty != Certainty::Unknown &&
                   element.memory != memory::other;
    AddressSpace space = array.getType().getSpace();
    if (isKnown || space == AddressSpace::Global ||
        space == AddressSpace::Shared)
      trace.touches.push_back({op, isKnown ? element.memory : memory::other,
                               element.certainty, lanes, element.numbers,
                               scalarTypeOf(type).bytes, times});
    // What an atomic gives is often a place in a queue, next to its
    // neighbour's.
    if (op->getNumResults())
      values.set(op->getResult(0), isa<AtomicOp>(op)
                                       ? WarpValue()
                                       : WarpValues::contentsOf(element, type));
  }

  void run(Operation *op, LaneMask lanes, double times) {
    trace.isThorough &= ++operations < operationBudget;
    TypeSwitch<Operation *>(op)
        .Case<LoadOp, StoreOp, AtomicOp, HintedLoadOp, HintedStoreOp>(
            [&](auto access) {
              touch(op, access.getArray(), access.getIndices(), lanes, times);
            })
        .Case([&](CallOp callOp) { call(callOp, lanes, times); })
        .Default([&](Operation *) {
          if (op->getNumResults() == 1)
            values.set(op->getResult(0), values.evaluate(op, lanes));
        });
  }

  WarpValues values;
  SymbolTableCollection symbols;
  DenseSet<Operation *> running;
  int64_t operations = 0;
};

} // namespace

/// `where` is the fraction of the grid along each axis. The grid's first block
/// gives its first warp, and any other a middle one.
static WarpPlace placeWarp(const RealLaunch &launch,
                           std::array<double, 3> where,
                           std::optional<unsigned> along) {
  WarpPlace place{launch};
  auto [width, height, depth] = launch.block;
  int64_t threads = width * height * depth;
  int64_t first = where[0] > 0 ? threads / warpLanes / 2 * warpLanes : 0;
  for (unsigned lane = 0; lane < warpLanes; ++lane) {
    int64_t thread = first + (along ? 0 : lane);
    std::array inBlock{thread % width, thread / width % height,
                       thread / width / height};
    bool exists = thread < threads;
    for (unsigned axis = 0; axis < 3; ++axis) {
      int64_t size = launch.block[axis];
      int64_t inGrid =
          int64_t(double(launch.grid[axis] - 1) * where[axis]) * size +
          (along == axis ? lane : inBlock[axis]);
      place.thread[axis][lane] = inGrid % size;
      place.block[axis][lane] = inGrid / size;
      exists &= inGrid / size < launch.grid[axis];
    }
    place.lanes |= LaneMask(exists) << lane;
  }
  return place;
}

WarpTrace kj::traceTypicalWarp(FuncOp kernel, const LaunchSketch &sketch,
                               std::optional<unsigned> along) {
  // A kernel may fill only a triangle, and a grid may be far too large.
  static constexpr std::array<double, 3> places[] = {
      {0.6, 0.4, 0.5}, {0.3, 0.45, 0.5}, {0.05, 0.05, 0.05}, {0, 0, 0}};
  // A later place is nearer to an edge, and must have far more to do.
  constexpr double muchMore = 4;
  RealLaunch launch = sketch.realLaunch(mappingOf(kernel));
  WarpTrace best;
  double mostWork = 0;
  for (std::array<double, 3> where : places) {
    WarpPlace place = placeWarp(launch, where, along);
    WarpTrace trace = Tracer(kernel, sketch, place).trace;
    double work = 0;
    for (const Touch &touch : trace.touches)
      work += touch.times * std::popcount(touch.lanes);
    if (work > mostWork * muchMore) {
      mostWork = work;
      best = std::move(trace);
    }
  }
  return best;
}
