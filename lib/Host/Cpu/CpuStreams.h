#ifndef KJIT_LIB_HOST_CPU_CPUSTREAMS_H
#define KJIT_LIB_HOST_CPU_CPUSTREAMS_H

#include "Core/StreamsBase.h"

namespace kjit {

/// They do all work at the call, and keep only its order, for its errors.
std::unique_ptr<StreamsBase> makeCpuStreams(DeviceBase &device);
/// It knows nothing of errors, and does not keep the device alive.
std::unique_ptr<Event> makeCpuEvent(bool timed);

} // namespace kjit

#endif // KJIT_LIB_HOST_CPU_CPUSTREAMS_H
