#include "Boundary.h"

#include <bit>

using namespace kjit;
using namespace kjit::capi;

// NOLINTBEGIN(readability-identifier-naming)
struct kjit_buffer {
  Buffer buffer;
};

struct kjit_resource {
  std::shared_ptr<MemoryResource> resource;
};
// NOLINTEND(readability-identifier-naming)

namespace {
class UserResource final : public MemoryResource {
public:
  UserResource(const kjit_allocator &calls, void *user)
      : calls(calls), user(user) {}
  UserResource(const UserResource &) = delete;
  ~UserResource() override {
    if (calls.release)
      calls.release(user);
  }

  DevicePointer allocate(size_t bytes, StreamHandle stream) override {
    return addressOf(
        calls.allocate(user, bytes, reinterpret_cast<void *>(stream)));
  }
  void deallocate(DevicePointer address, size_t bytes,
                  StreamHandle stream) noexcept override {
    calls.deallocate(user, reinterpret_cast<void *>(address), bytes,
                     reinterpret_cast<void *>(stream));
  }

private:
  kjit_allocator calls;
  void *user;
};
} // namespace

kjit_error *kjit_allocate(kjit_device *device, size_t bytes,
                          kjit_buffer **buffer) {
  return create(buffer, [&] {
    KJIT_NEED(device).device->memory().releaseRetired();
    return new kjit_buffer{device->device->memory().allocate(bytes)};
  });
}

kjit_error *kjit_allocate_on(kjit_device *device, void *stream, size_t bytes,
                             kjit_buffer **buffer) {
  return create(buffer, [&] {
    return new kjit_buffer{KJIT_NEED(device).device->memory().allocateOn(
        addressOf(stream), bytes)};
  });
}

void *kjit_buffer_data(const kjit_buffer *buffer) {
  return buffer ? reinterpret_cast<void *>(buffer->buffer.data()) : nullptr;
}

void kjit_buffer_free(kjit_buffer *buffer) { delete buffer; }

template <typename Make>
static kjit_error *createResource(kjit_resource **resource, Make make) {
  return create(resource, [&] { return new kjit_resource{make()}; });
}

kjit_error *kjit_resource_create(const kjit_allocator *allocator, void *user,
                                 kjit_resource **resource) {
  return createResource(resource, [&] {
    if (!KJIT_NEED(allocator).allocate || !allocator->deallocate)
      throwNull(allocator->allocate ? "deallocate" : "allocate");
    return std::make_shared<UserResource>(*allocator, user);
  });
}

kjit_error *kjit_resource_current(kjit_device *device,
                                  kjit_resource **resource) {
  return createResource(
      resource, [&] { return KJIT_NEED(device).device->memory().resource(); });
}

kjit_error *kjit_resource_direct(kjit_device *device,
                                 kjit_resource **resource) {
  return createResource(resource, [&] {
    return KJIT_NEED(device).device->memory().directResource();
  });
}

kjit_error *kjit_resource_pool(kjit_device *device, kjit_resource *upstream,
                               kjit_resource **resource) {
  return createResource(resource, [&] {
    return KJIT_NEED(device).device->memory().createPool(
        KJIT_NEED(upstream).resource);
  });
}

kjit_error *kjit_resource_limit(kjit_resource *upstream, size_t bytes,
                                kjit_resource **resource) {
  return createResource(resource, [&] {
    return std::make_shared<LimitingResource>(KJIT_NEED(upstream).resource,
                                              bytes);
  });
}

kjit_error *kjit_resource_statistics(kjit_resource *upstream,
                                     kjit_resource **resource) {
  return createResource(resource, [&] {
    return std::make_shared<StatisticsResource>(KJIT_NEED(upstream).resource);
  });
}

kjit_error *kjit_resource_counts(const kjit_resource *resource,
                                 kjit_counts *counts) {
  return guard([&] {
    const auto *counting =
        dynamic_cast<StatisticsResource *>(KJIT_NEED(resource).resource.get());
    if (!counting)
      throw Error("bad-c-argument"_diag,
                  "only a resource from kjit_resource_statistics has counts");
    auto [allocations, frees, liveBytes, peakBytes] = counting->counts();
    KJIT_NEED(counts) = {allocations, frees, liveBytes, peakBytes};
  });
}

kjit_error *kjit_resource_trim(kjit_resource *resource) {
  return guard([&] { KJIT_NEED(resource).resource->trim(); });
}

void kjit_resource_free(kjit_resource *resource) { delete resource; }

kjit_error *kjit_device_set_resource(kjit_device *device,
                                     kjit_resource *resource) {
  return guard([&] {
    KJIT_NEED(device).device->memory().setResource(resource ? resource->resource
                                                            : nullptr);
  });
}

kjit_error *kjit_ipc_export(kjit_device *device, const void *data,
                            kjit_ipc_handle *handle) {
  return guard([&] {
    KJIT_NEED(handle) = std::bit_cast<kjit_ipc_handle>(
        KJIT_NEED(device).device->sharing().exportMemory(addressOf(data)));
  });
}

kjit_error *kjit_ipc_open(kjit_device *device, const kjit_ipc_handle *handle,
                          size_t bytes, kjit_buffer **buffer) {
  return create(buffer, [&] {
    return new kjit_buffer{KJIT_NEED(device).device->sharing().importMemory(
        std::bit_cast<IpcHandle>(KJIT_NEED(handle)), bytes)};
  });
}
