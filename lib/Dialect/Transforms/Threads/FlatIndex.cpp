// The threads along x are laid out as a matrix whose rows are one step long,
// and the real threads go down its columns. Those that fill no row keep their
// places. That is one to one for any positive step.

#include "FlatIndex.h"

#include "../Loops/Edits.h"
#include "Places.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

/// With so few remainders, a warp already touches few runs of memory.
static constexpr double shortestStep = 5;
static constexpr size_t maxSteps = 8;

static FloorDivOp quotientUnder(Value value) {
  while (auto cast = value.getDefiningOp<CastOp>())
    value = cast.getInput();
  return value.getDefiningOp<FloorDivOp>();
}

SmallVector<FlatStep> kj::findFlatSteps(FuncOp kernel,
                                        const Dependence &dependence,
                                        Traffic &traffic) {
  SmallVector<FlatStep> steps;
  if (factsOf(kernel).block[0] != 1)
    steps.push_back({{}, Move{0, 0, 1}});
  kernel.walk([&](FloorDivOp last) {
    if (steps.size() == maxSteps ||
        !dependence.of(last.getLhs())
             .meets(Variation::withThread(0) | Variation::withBlock(0)))
      return;
    FlatStep step;
    double distance = 1;
    for (FloorDivOp each = last; each; each = quotientUnder(each.getLhs())) {
      if (!isComputableAtEntry(each.getRhs()))
        return;
      step.divisors.push_back(each.getRhs());
      distance *= traffic.sizeOf(each.getRhs());
    }
    step.move = traffic.along(0);
    step.move.threads *= distance;
    step.move.blocks *= distance;
    if (distance >= shortestStep)
      steps.push_back(std::move(step));
  });
  return steps;
}

void kj::takeFlatStep(FuncOp kernel, const FlatStep &step) {
  using enum BinaryKind;
  keepPlaceForErrors(kernel);
  PlaceReads reads(kernel, 0);
  ScalarBuilder b(&kernel.front().front());
  auto count = [&](Value number) { return b.exactCast(number, dtype::uint32); };
  Value size = blockSize(b, 0);
  Value blocks = b.position(Coordinate::grid_dim, 0);
  Value threads = count(b.binary(Mul, blocks, size, /*exact=*/true));

  Value width = step.divisors.empty() ? count(size) : b.like(threads, 1);
  IRMapping copies;
  for (Value divisor : step.divisors)
    width = b.binary(Mul, width,
                     b.cast(computeAtEntry(b, divisor, copies), dtype::uint32));
  width = b.binary(Min, b.binary(Max, width, b.like(width, 1)), threads);
  Value height = b.binary(FloorDiv, threads, width);

  Value own = count(realPlaceInGrid(b, 0));
  Value column = b.binary(FloorDiv, own, height);
  Value row = b.binary(Mod, own, height);
  Value moved = b.binary(Add, b.binary(Mul, row, width), column);
  Value inGrid = b.select(b.compare(Comparison::Lt, column, width), moved, own);
  Place place = placeAt(b, b.exactCast(inGrid, dtype::int32), size, blocks);
  reads.replace(place);
  eraseUnusedComputations(kernel);
}
