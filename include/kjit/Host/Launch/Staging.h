#ifndef KJIT_HOST_LAUNCH_STAGING_H
#define KJIT_HOST_LAUNCH_STAGING_H

#include "kjit/Host/Launch/Kernel.h"

namespace kjit {

/// The strides of a copy in C order without gaps. What is broadcast stays so.
KJIT_EXPORT std::vector<int64_t> packedStrides(const ArrayView &array);

/// Launches `kernel` and waits for it. The arrays at the indices `onHost` are
/// in the process's memory: they are copied in, and back if the kernel may
/// write them, even if it raises. They overlap each other and the other
/// arguments as they do on the host, and keep any strides that matter.
KJIT_EXPORT void launchWithHostArrays(Kernel &kernel,
                                      const LaunchConfig &config,
                                      std::vector<Argument> arguments,
                                      std::span<const size_t> onHost);

/// The arguments as that launch would pass them, but for where its copies lie.
/// Nothing is copied, so they serve only `Kernel::explain`.
KJIT_EXPORT std::vector<Argument> asIfStaged(Kernel &kernel,
                                             std::vector<Argument> arguments,
                                             std::span<const size_t> onHost);

} // namespace kjit

#endif // KJIT_HOST_LAUNCH_STAGING_H
