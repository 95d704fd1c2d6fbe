#include "DeviceBase.h"

using namespace kjit;
using runtime::Context;

void kjit::throwContextLost() {
  throw Error("context-lost"_diag,
              "the CUDA context was reset or destroyed, and its memory, "
              "streams and kernels went with it; make them again");
}

void Device::checkNotLost() const {
  if (isLost())
    throwContextLost();
}

DeviceBase::Registration::Registration(std::shared_ptr<DeviceBase> owner,
                                       const Binary &binary)
    : device(std::move(owner)), usesHeap(binary.usesHeap) {
  prepareHeap();
  moduleId = device->errors.addModule(binary.errorSites);
}

void DeviceBase::Registration::prepareHeap() const {
  if (usesHeap)
    device->kernelHeap.prepare();
}

DeviceBase::Registration::~Registration() {
  try {
    device->checkNotLost();
    device->errors.removeModule(moduleId);
  } catch (const std::exception &) {
    // The context is lost or broken, which the next wait reports.
    return;
  }
}

void DeviceBase::Registration::link(DevicePointer address) const {
  auto *shared = reinterpret_cast<Context *>(device->context.data());
  device->store(address, runtime::ModuleLink{shared, moduleId});
}

void DeviceBase::startRuntime(std::shared_ptr<runtime::ErrorBoard> board,
                              DevicePointer boardOnDevice) {
  errors.start(std::move(board));
  context = memory().allocate(sizeof(Context));
  store(context.data(),
        Context{.errors =
                    reinterpret_cast<runtime::ErrorBoard *>(boardOnDevice)});
}

void DeviceBase::synchronize() {
  Coverage covered = errors.everything();
  Waiting waiting(*this);
  waitUntilIdle();
  errors.throwFirst(covered);
}

std::vector<KernelError> DeviceBase::takeKernelErrors() {
  try {
    checkNotLost();
    // What a daemon thread waits for may never end, nor may a callback now.
    if (kind() == DeviceKind::Cuda && errors.arePossible() && !waiters &&
        !PendingCallback::any())
      waitUntilIdle();
    return errors.takeAll(/*isReadable=*/true);
  } catch (const Error &) {
    return errors.takeAll(/*isReadable=*/false);
  }
}
