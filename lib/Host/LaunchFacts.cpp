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

/// Captured arrays count as further arguments.
static LaunchFacts factsWithCaptures(const KernelInfo &kernel,
                                     const LaunchConfig &config,
                                     std::span<const Argument> arguments) {
  KernelInfo extended{.parameters = kernel.parameters};
  std::vector<Argument> all(arguments.begin(), arguments.end());
  for (const auto &[array, mayBeWritten] : kernel.captures) {
    extended.parameters.push_back({.mayBeWritten = mayBeWritten});
    all.emplace_back(ArrayView{array->address, array->element, array->shape,
                               array->strides, array->record});
  }
  return computeFacts(extended, config, all);
}

LaunchFacts kjit::computeFacts(const KernelInfo &kernel,
                               const LaunchConfig &config,
                               std::span<const Argument> arguments) {
  if (!kernel.captures.empty())
    return factsWithCaptures(kernel, config, arguments);
  LaunchFacts facts{
      .smallArrays = true, .smallGrid = true, .disjointArrays = true};
  for (size_t axis = 0; axis < 3; ++axis)
    facts.smallGrid &=
        Wide(config.grid.axes()[axis]) * config.block.axes()[axis] <=
        LaunchFacts::smallCount;

  for (size_t i = 0; i < arguments.size(); ++i) {
    const auto *array = std::get_if<ArrayView>(&arguments[i]);
    if (!array) {
      // A pointer may reach any memory.
      facts.disjointArrays &= !isPointer(kernel.parameters[i].type);
      continue;
    }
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
