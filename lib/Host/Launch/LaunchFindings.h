// The findings of an explanation that the compiler cannot make.

#ifndef KJIT_LIB_HOST_LAUNCH_LAUNCHFINDINGS_H
#define KJIT_LIB_HOST_LAUNCH_LAUNCHFINDINGS_H

#include "Core/GpuFunction.h"
#include "kjit/Compiler/Explanation.h"

namespace kjit {

/// The facts that do not hold, and those that hold but are not `chosen`.
std::vector<Diagnostic> findMissedFacts(const KernelInfo &kernel,
                                        std::span<const Argument> arguments,
                                        const LaunchFacts &holding,
                                        const LaunchFacts &chosen);

/// What only a GPU tells of a variant.
struct GpuReport {
  FunctionAttributes attributes;
  Occupancy occupancy;
};

/// Registers, spills, and how well the blocks fill the GPU.
std::vector<Diagnostic> findIdleResources(const KernelInfo &kernel,
                                          const LaunchSketch &launch,
                                          const Explanation &compiled,
                                          const std::optional<GpuReport> &gpu);

} // namespace kjit

#endif // KJIT_LIB_HOST_LAUNCH_LAUNCHFINDINGS_H
