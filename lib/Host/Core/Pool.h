#ifndef KJIT_LIB_HOST_CORE_POOL_H
#define KJIT_LIB_HOST_CORE_POOL_H

#include "kjit/Host/Core/MemoryResource.h"
#include "kjit/Host/Core/Stream.h"

#include <functional>

namespace kjit {

/// See `Memory::createPool`. The events must not keep the device alive, as the
/// device may own the pool.
std::shared_ptr<MemoryResource>
makePool(std::shared_ptr<MemoryResource> upstream,
         std::function<std::unique_ptr<Event>()> createEvent);

} // namespace kjit

#endif // KJIT_LIB_HOST_CORE_POOL_H
