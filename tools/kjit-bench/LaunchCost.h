#ifndef KJIT_TOOLS_KJIT_BENCH_LAUNCHCOST_H
#define KJIT_TOOLS_KJIT_BENCH_LAUNCHCOST_H

namespace kjit::bench {

/// The host's seconds for one launch of a small saxpy.
struct LaunchCost {
  /// Through kjit.hpp, with the arguments described at each call.
  double kjit = 0;
  /// Through cuLaunchKernel: the same kernel, its parameters packed already.
  double driver = 0;
};

/// Throws `std::runtime_error` without a GPU, or if an output is wrong.
LaunchCost measureLaunchCost();

} // namespace kjit::bench

#endif // KJIT_TOOLS_KJIT_BENCH_LAUNCHCOST_H
