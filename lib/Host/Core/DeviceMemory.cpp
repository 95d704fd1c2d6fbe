// The choice of a device's memory resource.

#include "DeviceBase.h"

#include "kjit/Support/Text.h"

using namespace kjit;

void DeviceBase::startResources(std::shared_ptr<MemoryResource> unpooled,
                                bool pools) {
  direct = std::move(unpooled);
  resource = initialResource = pools ? createPool(direct) : direct;
}

std::shared_ptr<MemoryResource> DeviceBase::memoryResource() const {
  std::scoped_lock lock(resourceMutex);
  return resource;
}

void DeviceBase::setMemoryResource(std::shared_ptr<MemoryResource> chosen) {
  if (!chosen)
    chosen = initialResource;
  if (std::scoped_lock lock(resourceMutex); chosen != resource)
    std::swap(resource, chosen);
  else
    return;
  // What is kept for later would be out of the new resource's reach.
  Buffer unused = borrowScratch(0);
  unused = {};
  kernelHeap.vacate();
  chosen->trim();
}

DevicePointer DeviceBase::takeFrom(MemoryResource &source, size_t bytes,
                                   StreamHandle stream) const {
  DevicePointer address = source.allocate(bytes, stream);
  if (!address)
    throwOutOfMemory(bytes);
  if (address % MemoryResource::alignment != 0) {
    source.deallocate(address, bytes, stream);
    throw Error("misaligned-resource"_diag,
                concat("a memory resource must align its memory to ",
                       MemoryResource::alignment, " bytes"));
  }
  return address;
}
