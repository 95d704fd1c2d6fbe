#include "CudaContext.h"

using namespace kjit;

CudaContext::CudaContext()
    : driver(cuda::Driver::get()), gpu(driver.currentGpu()) {
  driver.ctxGetCurrent(&handle);
  if (!handle) {
    driver.primaryCtxRetain(&handle, gpu);
    retained = true;
  }
}

CudaContext::CudaContext(CUdevice gpu)
    : driver(cuda::Driver::get()), gpu(gpu), retained(true) {
  driver.primaryCtxRetain(&handle, gpu);
}

CudaContext::~CudaContext() {
  if (retained)
    driver.primaryCtxRelease.unchecked(gpu);
}

CudaContext::Scope::Scope(const CudaContext &context) : driver(context.driver) {
  cuda::checkNotForked();
  CUcontext current = nullptr;
  driver.ctxGetCurrent(&current);
  if (current != context.handle) {
    driver.ctxPushCurrent(context.handle);
    pushed = true;
  }
}

CudaContext::Scope::~Scope() {
  CUcontext popped = nullptr;
  if (pushed)
    driver.ctxPopCurrent.unchecked(&popped);
}
