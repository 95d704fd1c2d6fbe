#include "Boundary.h"
#include "Launcher.h"

#include "kjit/Host/Heap.h"
#include "kjit/Host/Selection.h"

using namespace kjit;
using namespace kjit::capi;

// NOLINTNEXTLINE(readability-identifier-naming)
struct kjit_function : Launcher {
  using Launcher::Launcher;
};

kjit_error *kjit_device_open(const char *kind, kjit_device **device) {
  return create(device, [&] {
    return new kjit_device{
        selectDevice(kind ? parseDeviceRequest(kind) : defaultDeviceRequest())
            .device};
  });
}

kjit_error *kjit_device_open_context(void *context, kjit_device **device) {
  return create(device, [&] {
    if (!context)
      throwNull("context");
    return new kjit_device{openCudaContext(addressOf(context))};
  });
}

const char *kjit_device_name(const kjit_device *device) {
  return device ? device->name.c_str() : "";
}

void *kjit_device_context(const kjit_device *device) {
  if (!device || device->device->kind() != DeviceKind::Cuda)
    return nullptr;
  return reinterpret_cast<void *>(device->device->contextHandle());
}

kjit_error *kjit_device_set_heap_bytes(kjit_device *device, size_t bytes) {
  return guard([&] { KJIT_NEED(device).device->heap().resize(bytes); });
}

kjit_error *kjit_copy(kjit_device *device, void *to, const void *from,
                      size_t bytes, void *stream) {
  return guard([&] {
    if (bytes && (!to || !from))
      throwNull(to ? "from" : "to");
    KJIT_NEED(device).device->streams().enqueueCopy(
        addressOf(to), addressOf(from), bytes, addressOf(stream));
  });
}

kjit_error *kjit_wait(kjit_device *device, void *stream) {
  return guard([&] {
    KJIT_NEED(device).device->memory().releaseRetired();
    device->device->streams().synchronize(addressOf(stream));
  });
}

void kjit_device_free(kjit_device *device) {
  if (device)
    device->device->memory().releaseRetired();
  delete device;
}

kjit_error *kjit_load(kjit_device *device, const kjit_kernel *kernel,
                      kjit_function **function) {
  return create(function, [&] {
    auto made = std::make_unique<kjit_function>(KJIT_NEED(device).device,
                                                KJIT_NEED(kernel).code);
    made->kernel.attributes();
    return made.release();
  });
}

kjit_error *kjit_launch(kjit_function *function, const kjit_config *config,
                        const kjit_argument *arguments, size_t count) {
  return guard(
      [&] { KJIT_NEED(function).launch(KJIT_NEED(config), arguments, count); });
}

size_t kjit_function_variants(const kjit_function *function) {
  return function ? function->kernel.variantCount() : 0;
}

void kjit_function_free(kjit_function *function) { delete function; }
