#include "kjit/ABI/ThreadMapping.h"

#include "kjit/ABI/LaunchFacts.h"

#include <algorithm>

using namespace kjit;
using Sizes = RealLaunch::Sizes;

static int64_t divideUp(int64_t count, int64_t each) {
  return (count + each - 1) / each;
}

Sizes ThreadMapping::realBlock(const Sizes &launched) const {
  return reshapes() ? Sizes{block[0], block[1], block[2]} : launched;
}

/// So that each real block has about as many rounds as any other.
static void thin(Sizes &grid, int64_t room) {
  for (int64_t &blocks : grid) {
    blocks = divideUp(blocks, divideUp(blocks, std::max<int64_t>(room, 1)));
    room /= blocks;
  }
}

RealLaunch ThreadMapping::realLaunch(const Sizes &launchedGrid,
                                     const Sizes &launchedBlock,
                                     int64_t residentBlocks) const {
  RealLaunch real{launchedGrid, realBlock(launchedBlock)};
  Sizes &grid = real.grid;
  auto pass = [&](int64_t number) {
    real.parameters[real.parameterCount++] = uint32_t(number);
  };
  if (reshapes()) {
    std::ranges::for_each(launchedGrid, pass);
    std::ranges::for_each(launchedBlock, pass);
    for (size_t own = 0; own < 3; ++own)
      grid[own] = divideUp(launchedGrid[order[own]] * launchedBlock[order[own]],
                           int64_t(block[own]) * tile[own]);
  }
  if (mergesThreads()) {
    pass(grid[axis]);
    grid[axis] = divideUp(grid[axis], factor);
  }
  if (loopsOverBlocks) {
    std::ranges::for_each(grid, pass);
    thin(grid, residentBlocks);
  }
  if (spillsIntoZ && grid[1] > LaunchFacts::mostBlocksAlongY) {
    grid[2] = divideUp(grid[1], LaunchFacts::mostBlocksAlongY);
    grid[1] = divideUp(grid[1], grid[2]);
  }
  return real;
}
