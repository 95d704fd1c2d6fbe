#include "CudaContext.h"

#include "Core/DeviceBase.h"

using namespace kjit;

AllocationId::AllocationId(CUdeviceptr address) : address(address) {
  cuda::Driver::get().pointerGetAttribute(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID,
                                          address);
}

bool AllocationId::isLive() const {
  const cuda::Driver &driver = cuda::Driver::get();
  uint64_t now = 0;
  CUpointer_attribute which = CU_POINTER_ATTRIBUTE_BUFFER_ID;
  void *result = &now;
  // Unlike the singular form, this takes a dead address without an error,
  // which compute-sanitizer would report.
  driver.pointerGetAttributes(1, &which, &result, address);
  return now == id;
}

PrimaryContext::PrimaryContext(CUdevice gpu) : gpu(gpu) {
  cuda::Driver::get().primaryCtxRetain(&handle, gpu);
}

PrimaryContext::~PrimaryContext() {
  cuda::Driver::get().primaryCtxRelease.unchecked(gpu);
}

PushedContext::PushedContext(uintptr_t handle) {
  cuda::checkNotForked();
  cuda::Driver::get().ctxPushCurrent(reinterpret_cast<CUcontext>(handle));
}

PushedContext::~PushedContext() {
  CUcontext popped = nullptr;
  cuda::Driver::get().ctxPopCurrent.unchecked(&popped);
}

CudaContext::CudaContext()
    : driver(cuda::Driver::get()), gpu(driver.currentGpu()) {
  driver.ctxGetCurrent(&handle);
  unsigned flags = 0;
  int isActive = 0;
  driver.primaryCtxGetState(gpu, &flags, &isActive);
  // To retain a primary context that is not active would create it.
  if (!handle || isActive)
    primary.emplace(gpu);
  if (!handle)
    handle = primary->handle;
  else if (primary && primary->handle != handle)
    primary.reset();
  placeSentinel();
}

CudaContext::CudaContext(CUdevice gpu)
    : driver(cuda::Driver::get()), gpu(gpu), primary(std::in_place, gpu),
      handle(primary->handle) {
  placeSentinel();
}

void CudaContext::placeSentinel() {
  Scope scope(*this);
  CUdeviceptr address = 0;
  driver.memAlloc(&address, 1);
  try {
    sentinel.emplace(address);
  } catch (const Error &) {
    driver.memFree.unchecked(address);
    throw;
  }
  id = idOfCurrent();
}

CudaContext::~CudaContext() {
  releaseWith([&] {
    captures.forgetAll();
    driver.memFree(sentinel->address);
  });
}

CUcontext CudaContext::current() const {
  cuda::checkNotForked();
  checkNotInCallback();
  CUcontext context = nullptr;
  driver.ctxGetCurrent(&context);
  return context;
}

uint64_t CudaContext::idOfCurrent() const {
  unsigned long long number = 0;
  return driver.ctxGetId && driver.ctxGetId(nullptr, &number) == CUDA_SUCCESS
             ? number
             : 0;
}

bool CudaContext::isLost(CUcontext current) const {
  if (id && current == handle && idOfCurrent() == id)
    return false;
  return sentinel && !sentinel->isLive();
}

bool CudaContext::isLost() const { return isLost(current()); }

CudaContext::Current::Current(const CudaContext &context)
    : driver(context.driver) {
  CUcontext current = context.current();
  if (context.isLost(current))
    throwContextLost();
  if (current != context.handle) {
    driver.ctxPushCurrent(context.handle);
    pushed = true;
  }
}

CudaContext::Current::~Current() {
  CUcontext popped = nullptr;
  if (pushed)
    driver.ctxPopCurrent.unchecked(&popped);
}
