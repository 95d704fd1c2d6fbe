#include "kjit/Host/Selection.h"

#include "kjit/Cuda/Driver.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Settings.h"
#include "kjit/Support/Text.h"

using namespace kjit;

static std::optional<DeviceRequest> parse(std::string_view text) {
  if (text == "auto")
    return DeviceRequest::Auto;
  if (text == "cuda")
    return DeviceRequest::Cuda;
  if (text == "cpu")
    return DeviceRequest::Cpu;
  return std::nullopt;
}

DeviceRequest kjit::parseDeviceRequest(std::string_view text) {
  if (std::optional<DeviceRequest> request = parse(text))
    return *request;
  throw Error("unknown-device"_diag,
              concat("unknown device '", text,
                     "'; the choices are auto, cuda and cpu"));
}

DeviceRequest kjit::defaultDeviceRequest() {
  return settings::device.read(parse);
}

SelectedDevice kjit::selectDevice(DeviceRequest request) {
  if (request == DeviceRequest::Cpu)
    return {openCpuDevice()};
  try {
    return {openCudaDevice()};
  } catch (const Error &error) {
    // A mistyped setting is no reason to leave the GPU. The refusal of one
    // starts with its name.
    const Diagnostic &cause = error.diagnostics().front();
    if (request == DeviceRequest::Cuda || cause.message.starts_with("KJIT_"))
      throw;
    return {openCpuDevice(), cause.message};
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
