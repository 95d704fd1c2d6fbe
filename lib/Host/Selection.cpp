#include "kjit/Host/Selection.h"

#include "kjit/Cuda/Driver.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

using namespace kjit;

static DeviceRequest parse(std::string_view text, std::string_view source) {
  if (text == "auto")
    return DeviceRequest::Auto;
  if (text == "cuda")
    return DeviceRequest::Cuda;
  if (text == "cpu")
    return DeviceRequest::Cpu;
  throw Error("unknown-device"_diag,
              concat("unknown device '", text, "'", source,
                     "; the choices are auto, cuda and cpu"));
}

DeviceRequest kjit::parseDeviceRequest(std::string_view text) {
  return parse(text, "");
}

DeviceRequest kjit::defaultDeviceRequest() {
  const char *text = std::getenv("KJIT_DEVICE");
  return text && *text ? parse(text, " in KJIT_DEVICE") : DeviceRequest::Auto;
}

SelectedDevice kjit::selectDevice(DeviceRequest request) {
  if (request == DeviceRequest::Cpu)
    return {openCpuDevice()};
  try {
    return {openCudaDevice()};
  } catch (const Error &error) {
    if (request == DeviceRequest::Cuda)
      throw;
    return {openCpuDevice(), error.diagnostics().front().message};
  }
}

SelectedDevices kjit::selectDevices(DeviceRequest request) {
  if (request == DeviceRequest::Cpu)
    return {openCpuDevices()};
  try {
    return {openCudaDevices()};
  } catch (const Error &error) {
    // A forked child has a GPU, and is better told how to reach it.
    const Diagnostic &cause = error.diagnostics().front();
    if (request == DeviceRequest::Cuda ||
        cause.name.text == cuda::forkedAfterCuda.text)
      throw;
    return {openCpuDevices(), cause.message};
  }
}
