#ifndef KJIT_HOST_CUDA_OPEN_H
#define KJIT_HOST_CUDA_OPEN_H

#include "kjit/Host/Core/DeviceSet.h"

namespace kjit {

/// The context that is current on this thread, or else the first GPU's
/// primary context. Throws `Error` if there is no usable driver or GPU.
KJIT_EXPORT std::shared_ptr<Device> openCudaDevice();
/// The driver's `CUcontext`, which stays its owner's.
KJIT_EXPORT std::shared_ptr<Device> openCudaContext(uintptr_t context);
/// Throws as `openCudaDevice` does, but creates no context.
KJIT_EXPORT std::unique_ptr<DeviceSet> openCudaDevices();

} // namespace kjit

#endif // KJIT_HOST_CUDA_OPEN_H
