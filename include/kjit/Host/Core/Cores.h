// How many of the host's cores kjit may keep busy.

#ifndef KJIT_HOST_CORE_CORES_H
#define KJIT_HOST_CORE_CORES_H

#include "kjit/Support/Export.h"

#include <optional>
#include <string>

namespace kjit {

/// Those in this thread's affinity mask now, but no more than the CPU quota
/// that the process had at the first call.
KJIT_EXPORT unsigned countCores();

/// The least CPU quota of the process's cgroup and those above it, rounded up
/// to whole cores. `root` is the folder that holds proc and sys.
std::optional<unsigned> readCpuQuota(const std::string &root);

} // namespace kjit

#endif // KJIT_HOST_CORE_CORES_H
