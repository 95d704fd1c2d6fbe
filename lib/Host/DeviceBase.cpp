#include "DeviceBase.h"

#include "kjit/Support/Text.h"

#include <atomic>
#include <bit>
#include <utility>

using namespace kjit;
using runtime::Context;
using runtime::ErrorRecord;

DeviceBase::Registration::Registration(std::shared_ptr<DeviceBase> owner,
                                       const Binary &binary)
    : device(std::move(owner)), usesHeap(binary.usesHeap) {
  prepareHeap();
  std::scoped_lock lock(device->mutex);
  moduleId = ++device->lastModuleId;
  device->sitesByModule[moduleId] = binary.errorSites;
}

void DeviceBase::Registration::prepareHeap() const {
  if (usesHeap)
    device->kernelHeap.prepare();
}

DeviceBase::Registration::~Registration() {
  try {
    device->waitUntilIdle();
    std::scoped_lock lock(device->mutex);
    device->collectError();
    device->sitesByModule.erase(moduleId);
  } catch (const std::exception &) {
    // The sites stay, and the next wait meets the same fault and reports it.
    return;
  }
}

void DeviceBase::Registration::link(DevicePointer address) const {
  auto *shared = reinterpret_cast<Context *>(device->context.data());
  device->store(address, runtime::ModuleLink{shared, moduleId});
}

void DeviceBase::startRuntime(std::shared_ptr<ErrorRecord> hostRecord,
                              DevicePointer recordOnDevice) {
  record = std::move(hostRecord);
  *record = {};
  context = allocate(sizeof(Context));
  store(context.data(),
        Context{.error = reinterpret_cast<ErrorRecord *>(recordOnDevice)});
}

static std::string formatMessage(const ErrorSite &site,
                                 const ErrorRecord &record) {
  std::string message;
  for (size_t i = 0; i < site.text.size(); ++i) {
    message += site.text[i];
    if (i >= site.values.size() || i >= std::size(record.values))
      continue;
    ScalarType type = site.values[i];
    runtime::U64 bits = record.values[i];
    message += concat(type.isIntegerOrBool()
                          ? Scalar::ofInteger(type, int64_t(bits))
                          : Scalar::ofFloat(type, std::bit_cast<double>(bits)));
  }
  return message;
}

static Dim3 toDim3(const runtime::U32 (&index)[3]) {
  return {index[0], index[1], index[2]};
}

void DeviceBase::collectError() {
  std::atomic_ref ready(record->ready);
  if (!ready.load())
    return;
  ErrorRecord failure = *record;
  ready.store(0);
  store(context.data() + offsetof(Context, failure), runtime::FailureState{});
  if (pending)
    return;

  // A kernel that writes out of bounds can spoil the record.
  ErrorSite site{"RuntimeError", {"a kernel overwrote the error record"}};
  auto module = sitesByModule.find(failure.moduleId);
  if (module != sitesByModule.end() && failure.site < module->second.size())
    site = module->second[failure.site];
  pending = {site.exception, formatMessage(site, failure), site.location,
             toDim3(failure.block), toDim3(failure.thread)};
}

void DeviceBase::synchronize() {
  waitUntilIdle();
  throwKernelError();
}

void DeviceBase::synchronizeStream(StreamHandle stream) {
  waitFor(stream);
  throwKernelError();
}

void DeviceBase::throwKernelError() {
  std::scoped_lock lock(mutex);
  collectError();
  if (auto details = std::exchange(pending, std::nullopt))
    throw KernelError(std::move(*details));
}

void DeviceBase::copyToHost(std::span<std::byte> to, DevicePointer from) {
  synchronize();
  read(to, from);
}

Buffer DeviceBase::borrowScratch(size_t bytes) {
  if (std::scoped_lock lock(mutex); scratch.size() >= bytes)
    return std::exchange(scratch, {});
  return allocate(bytes);
}

void DeviceBase::returnScratch(Buffer buffer) {
  constexpr size_t largestKept = size_t(32) << 20;
  std::scoped_lock lock(mutex);
  if (buffer.size() > scratch.size() && buffer.size() <= largestKept)
    std::swap(scratch, buffer);
}

void DeviceBase::throwOutOfMemory(size_t bytes) const {
  throw Error("out-of-memory"_diag,
              concat(name(), " has no room for ", bytes, " more bytes"));
}
