#ifndef KJIT_PYTHON_PLUGINRESOURCE_H
#define KJIT_PYTHON_PLUGINRESOURCE_H

#include "Bindings.h"

#include "kjit/Host/Core/MemoryResource.h"

namespace kjit::python {

/// A resource over a memory manager. `allocate(bytes)` gives a `MemoryPointer`,
/// which is dropped to free it, or None if there is no room.
std::shared_ptr<MemoryResource> resourceOver(nb::handle allocate);

} // namespace kjit::python

#endif // KJIT_PYTHON_PLUGINRESOURCE_H
