#ifndef KJIT_LIB_HOST_CPU_CPUMEMORY_H
#define KJIT_LIB_HOST_CPU_CPUMEMORY_H

#include "Core/MemoryBase.h"

namespace kjit {

/// The process's own.
std::unique_ptr<MemoryBase> makeCpuMemory(DeviceBase &device);

} // namespace kjit

#endif // KJIT_LIB_HOST_CPU_CPUMEMORY_H
