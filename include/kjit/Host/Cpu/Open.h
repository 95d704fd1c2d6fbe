#ifndef KJIT_HOST_CPU_OPEN_H
#define KJIT_HOST_CPU_OPEN_H

#include "kjit/Host/Core/DeviceSet.h"

namespace kjit {

KJIT_EXPORT std::shared_ptr<Device> openCpuDevice();
/// A set of one.
KJIT_EXPORT std::unique_ptr<DeviceSet> openCpuDevices();

} // namespace kjit

#endif // KJIT_HOST_CPU_OPEN_H
