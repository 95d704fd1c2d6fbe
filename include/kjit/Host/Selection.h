// The choice between the GPU and the CPU device.

#ifndef KJIT_HOST_SELECTION_H
#define KJIT_HOST_SELECTION_H

#include "kjit/Host/Cpu/Open.h"
#include "kjit/Host/Cuda/Open.h"

namespace kjit {

enum class DeviceRequest : uint8_t { Auto, Cuda, Cpu };

/// Reads "auto", "cuda" or "cpu", and throws `Error` for other text.
KJIT_EXPORT DeviceRequest parseDeviceRequest(std::string_view text);
/// What `KJIT_DEVICE` says, or else `Auto`.
KJIT_EXPORT DeviceRequest defaultDeviceRequest();

struct SelectedDevice {
  std::shared_ptr<Device> device;
  /// Why `Auto` took the CPU, in one line; otherwise empty.
  std::string fallbackReason;
};

KJIT_EXPORT SelectedDevice selectDevice(DeviceRequest request);

struct SelectedDevices {
  std::unique_ptr<DeviceSet> devices;
  /// Why `Auto` took the CPU, in one line; otherwise empty.
  std::string fallbackReason;
};

KJIT_EXPORT SelectedDevices selectDevices(DeviceRequest request);

} // namespace kjit

#endif // KJIT_HOST_SELECTION_H
