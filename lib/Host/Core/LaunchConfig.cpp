#include "kjit/Host/Core/LaunchConfig.h"

#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

using namespace kjit;

std::ostream &kjit::operator<<(std::ostream &out, const Dim3 &dim) {
  return out << "(" << dim.x << ", " << dim.y << ", " << dim.z << ")";
}

static void checkAxes(std::string_view what, const Dim3 &size,
                      const Dim3 &limit, const Location &kernel) {
  for (size_t axis = 0; axis < 3; ++axis) {
    int64_t value = size.axes()[axis];
    int64_t most = limit.axes()[axis];
    if (value < 1 || value > most)
      throw Error("launch-size"_diag, kernel,
                  concat("the ", what, "'s ", "xyz"[axis], " size is ", value,
                         ", but it must be from 1 to ", most));
  }
}

void kjit::checkLaunch(const LaunchConfig &config, const LaunchLimits &limits,
                       const Location &kernel) {
  if (!config.grid.isWithin(LaunchLimits::grid))
    checkAxes("grid", config.grid, LaunchLimits::grid, kernel);
  if (!config.block.isWithin(LaunchLimits::block))
    checkAxes("block", config.block, LaunchLimits::block, kernel);

  int64_t threads = config.block.x * config.block.y * config.block.z;
  if (threads > limits.threads)
    throw Error("too-many-threads"_diag, kernel,
                concat("a block of ", config.block, " has ", threads,
                       " threads, but the limit is ", limits.threads,
                       limits.threads < LaunchLimits::threadsOnAnyDevice
                           ? " with this kernel's registers and launch bounds"
                           : "",
                       "; use more and smaller blocks"));

  if (config.sharedBytes < 0)
    throw Error("shared-memory-size"_diag, kernel,
                concat("the launch asks for ", config.sharedBytes,
                       " bytes of shared memory, but it must be 0 or more"));
  if (config.sharedBytes > limits.sharedBytes - limits.staticSharedBytes)
    throw Error("shared-memory-size"_diag, kernel,
                concat("a block needs ", limits.staticSharedBytes,
                       " static and ", config.sharedBytes,
                       " dynamic bytes of shared memory, but the limit is ",
                       limits.sharedBytes, " in all"));
}

void kjit::checkCooperativeLaunch(const LaunchConfig &config,
                                  int64_t residentBlocks,
                                  const Location &kernel) {
  if (config.grid.volume() > residentBlocks)
    throw Error("cooperative-grid-too-large"_diag, kernel,
                concat("a cooperative kernel needs its ", config.grid.volume(),
                       " blocks alive at once, but this device holds ",
                       residentBlocks,
                       " of that size; launch fewer, and loop over the data"));
}
