#include "CudaStack.h"

#include "kjit/Cuda/Linkable.h"
#include "kjit/Support/Settings.h"
#include "kjit/Support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <mutex>

using namespace kjit;

void kjit::setStackSizeFromEnvironment(const cuda::Driver &driver) {
  std::optional<uint64_t> bytes = settings::stackBytes.read();
  if (bytes &&
      (*bytes == 0 || driver.ctxSetLimit.unchecked(CU_LIMIT_STACK_SIZE,
                                                   *bytes) != CUDA_SUCCESS))
    settings::stackBytes.refuse();
}

RecursionStack::RecursionStack(const Binary &binary, const KernelInfo &kernel)
    : location(kernel.location) {
  // For the driver's own functions, such as `vprintf`.
  constexpr size_t margin = 512;
  fixedBytes = margin;
  // Between two checks no function is entered twice.
  for (const auto &[name, bytes] : cuda::frameSizes(binary.code)) {
    fixedBytes += bytes;
    if (llvm::is_contained(binary.recursion.functions, name))
      bytesPerCall = std::max(bytesPerCall, bytes);
  }
  if (!binary.recursion.readsStackPointer)
    fixedBytes *= 2;
}

size_t RecursionStack::chooseBytes(const CudaContext &context) const {
  if (settings::stackBytes.read())
    return fixedBytes;
  constexpr size_t usualDepth = 256;
  constexpr size_t leastDepth = 4;
  constexpr size_t usualShareOfMemory = 16;
  constexpr size_t largestStack = size_t(500) << 10;
  size_t free = 0;
  size_t total = 0;
  context.driver.memGetInfo(&free, &total);
  // The driver gives a stack to every thread that the GPU can hold.
  size_t affordable = free / context.residentThreads();
  size_t bytes = std::clamp(affordable / usualShareOfMemory,
                            fixedBytes + leastDepth * bytesPerCall,
                            fixedBytes + usualDepth * bytesPerCall);
  return std::max(fixedBytes, std::min({bytes, affordable / 2, largestStack}));
}

uint32_t RecursionStack::prepare(const CudaContext &context) {
  constexpr size_t alignment = 16;
  const cuda::Driver &driver = context.driver;
  CudaContext::Scope scope(context);
  if (!wantedBytes)
    wantedBytes = llvm::alignTo(chooseBytes(context), alignment);
  // Another library may have changed it since the last launch.
  size_t bytes = 0;
  driver.ctxGetLimit(&bytes, CU_LIMIT_STACK_SIZE);
  // To change it waits for the device, which a capture forbids.
  bool isCaptured = bytes < wantedBytes && context.isAnyStreamCapturing();
  if (bytes < wantedBytes && !isCaptured) {
    // So that no thread makes it smaller than another has just made it.
    static std::mutex mutex;
    std::scoped_lock lock(mutex);
    driver.ctxGetLimit(&bytes, CU_LIMIT_STACK_SIZE);
    if (bytes < wantedBytes &&
        driver.ctxSetLimit.unchecked(CU_LIMIT_STACK_SIZE, wantedBytes))
      wantedBytes = 0;
    driver.ctxGetLimit(&bytes, CU_LIMIT_STACK_SIZE);
  }
  if (bytes < fixedBytes)
    throw Error("stack-size"_diag, location,
                concat("this kernel recurses, and needs a stack of ",
                       fixedBytes, " bytes for each thread, which ",
                       isCaptured ? "it cannot get during a capture; launch it "
                                    "once beforehand"
                                  : "the GPU has no room for; use smaller "
                                    "local arrays, or a loop"));
  return uint32_t(bytes - fixedBytes);
}
