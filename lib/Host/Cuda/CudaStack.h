#ifndef KJIT_LIB_HOST_CUDA_CUDASTACK_H
#define KJIT_LIB_HOST_CUDA_CUDASTACK_H

#include "CudaContext.h"

#include "kjit/ABI/KernelInfo.h"

namespace kjit {

/// Gives each thread of the current context the stack that `KJIT_STACK_BYTES`
/// asks for, if it is set.
void setStackSizeFromEnvironment(const cuda::Driver &driver);

/// The stack of a kernel that recurses. The driver cannot tell what such a
/// kernel needs, and loses the context if a thread takes more than it has.
class RecursionStack {
public:
  /// The binary's code is a linked cubin.
  RecursionStack(const Binary &binary, const KernelInfo &kernel);

  /// Enlarges the stacks of the context if they are small.
  /// Gives how far below the kernel's frame a recursive function may find
  /// itself and still go on.
  uint32_t prepare(const CudaContext &context);

private:
  size_t chooseBytes(const CudaContext &context) const;

  Location location;
  /// The kernel's frame, and all that can follow one check before the next.
  size_t fixedBytes = 0;
  /// The largest frame of a recursive function.
  size_t bytesPerCall = 0;
  /// 0 until the first launch.
  std::atomic<size_t> wantedBytes = 0;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CUDA_CUDASTACK_H
