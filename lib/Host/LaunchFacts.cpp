#include "kjit/Host/Launch.h"

#include <algorithm>

using namespace kjit;

using Wide = ByteRange::Wide;

static bool isSmall(const ArrayView &array) {
  int64_t count = 1;
  for (int64_t extent : array.shape)
    count *= std::max<int64_t>(extent, 1);
  ByteRange range = array.byteRange();
  return count <= LaunchFacts::smallCount &&
         range.end - range.begin <= LaunchFacts::smallSpan;
}

static bool mayOverlap(const ArrayView &first, const ArrayView &second) {
  if (first.isEmpty() || second.isEmpty())
    return false;
  ByteRange a = first.byteRange();
  ByteRange b = second.byteRange();
  return a.begin < b.end && b.begin < a.end;
}

LaunchFacts kjit::computeFacts(const KernelInfo &kernel,
                               const LaunchConfig &config,
                               std::span<const Argument> arguments) {
  LaunchFacts facts{
      .smallArrays = true, .smallGrid = true, .disjointArrays = true};
  for (size_t axis = 0; axis < 3; ++axis)
    facts.smallGrid &=
        Wide(config.grid.axes()[axis]) * config.block.axes()[axis] <=
        LaunchFacts::smallCount;

  for (size_t i = 0; i < arguments.size(); ++i) {
    const auto *array = std::get_if<ArrayView>(&arguments[i]);
    if (!array)
      continue;
    facts.smallArrays &= isSmall(*array);
    if (!kernel.parameters[i].mayBeWritten)
      continue;
    for (size_t j = 0; j < arguments.size(); ++j) {
      const auto *other = std::get_if<ArrayView>(&arguments[j]);
      if (other && i != j && mayOverlap(*array, *other))
        facts.disjointArrays = false;
    }
  }
  return facts;
}
