#ifndef KJIT_SEMA_INFERENCE_H
#define KJIT_SEMA_INFERENCE_H

#include "kjit/ABI/KernelInfo.h"
#include "kjit/Sema/Code.h"
#include "kjit/Sema/Resolver.h"
#include "kjit/Support/Diagnostics.h"

#include <span>

namespace kjit::sema {

struct KernelToInfer {
  const Function *function;
  /// After `k = cuda.jit(f)` this is not the function's own.
  std::string name;
  Signature signature;
  Linkage linkage = Linkage::Kernel;
  WeakLeaves weak;
};

struct InferredModule {
  code::Module code;
  /// The code may point into the prelude's source.
  std::shared_ptr<const void> prelude;
  /// In the order asked for. `mayBeWritten` is left to the dialect's analysis.
  std::vector<KernelInfo> kernels;
  std::vector<Diagnostic> warnings;
  std::vector<Diagnostic> remarks;
};

/// Types the kernels and all that they call. Throws one `Error` with every
/// fault that it finds. It needs `limits::stackBytes` of stack. `checking` is
/// for a kernel that does not say.
InferredModule inferKernels(std::span<const KernelToInfer> kernels,
                            Checking checking = Checking::Off);

} // namespace kjit::sema

#endif // KJIT_SEMA_INFERENCE_H
