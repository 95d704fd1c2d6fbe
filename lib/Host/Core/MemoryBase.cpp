#include "DeviceBase.h"

#include "kjit/Support/Text.h"

#include <utility>

using namespace kjit;

void MemoryBase::startResources(std::shared_ptr<MemoryResource> unpooled,
                                bool pools) {
  direct = std::move(unpooled);
  current = initial = pools ? createPool(direct) : direct;
}

std::shared_ptr<MemoryResource> MemoryBase::resource() const {
  std::scoped_lock lock(resourceMutex);
  return current;
}

void MemoryBase::setResource(std::shared_ptr<MemoryResource> chosen) {
  if (!chosen)
    chosen = initial;
  if (std::scoped_lock lock(resourceMutex); chosen != current)
    std::swap(current, chosen);
  else
    return;
  // What is kept for later would be out of the new resource's reach.
  Buffer unused = borrowScratch(0);
  unused = {};
  device.heap().vacate();
  chosen->trim();
}

DevicePointer MemoryBase::takeFrom(MemoryResource &source, size_t bytes,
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

void MemoryBase::copyToHost(std::span<std::byte> to, DevicePointer from) {
  device.synchronize();
  read(to, from);
}

Buffer MemoryBase::borrowScratch(size_t bytes) {
  if (std::scoped_lock lock(scratchMutex); scratch.size() >= bytes)
    return std::exchange(scratch, {});
  return allocate(bytes);
}

void MemoryBase::returnScratch(Buffer buffer) {
  constexpr size_t largestKept = size_t(32) << 20;
  std::scoped_lock lock(scratchMutex);
  if (buffer.size() > scratch.size() && buffer.size() <= largestKept)
    std::swap(scratch, buffer);
}

void MemoryBase::throwOutOfMemory(size_t bytes) const {
  throw Error("out-of-memory"_diag,
              concat(device.name(), " has no room for ", bytes, " more bytes"));
}
