// From a launch's arguments to the facts and the parameters of a variant.

#ifndef KJIT_HOST_LAUNCH_PARAMETERS_H
#define KJIT_HOST_LAUNCH_PARAMETERS_H

#include "kjit/ABI/LaunchConditions.h"
#include "kjit/Host/Core/LaunchConfig.h"

namespace kjit {

KJIT_EXPORT void checkArgumentCount(const KernelInfo &kernel, size_t count);
/// Throws `Error` unless the arguments are well formed and fit the parameters.
KJIT_EXPORT void checkArguments(const KernelInfo &kernel,
                                std::span<const Argument> arguments);

/// The arguments must have passed `checkArguments`. Of the optional facts, it
/// gives only those that the kernel finds useful.
KJIT_EXPORT LaunchFacts computeFacts(const KernelInfo &kernel,
                                     const LaunchConfig &config,
                                     std::span<const Argument> arguments);

/// For arguments that have passed `checkArguments`: whether the numbers among
/// them are as `LaunchFacts::smallNumbers` asks, and
/// `LaunchFacts::metConditions`.
KJIT_EXPORT bool hasSmallNumbers(const LaunchConditions &program,
                                 std::span<const Argument> arguments);
KJIT_EXPORT uint64_t findMetConditions(const LaunchConditions &program,
                                       const LaunchConfig &config,
                                       std::span<const Argument> arguments);

/// `LaunchFacts::span`, for a launch with so many threads along each axis.
KJIT_EXPORT decltype(LaunchFacts::span) spanOf(const Dim3 &threads);

/// The bits of a number that is not complex, in the low bytes of a slot.
KJIT_EXPORT uint64_t packScalar(const Scalar &value);

/// The parameter list that `KernelInfo` describes, one item in each slot. There
/// are as many `slots` as `countSlots` gives for the arguments' types.
KJIT_EXPORT void packArguments(std::span<const Argument> arguments,
                               std::span<uint64_t> slots);

} // namespace kjit

#endif // KJIT_HOST_LAUNCH_PARAMETERS_H
