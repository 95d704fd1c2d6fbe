#ifndef KJIT_LIB_HOST_CUDA_CUDAMODULE_H
#define KJIT_LIB_HOST_CUDA_CUDAMODULE_H

#include "CudaContext.h"

#include "kjit/ABI/KernelInfo.h"
#include "kjit/ABI/LinkInput.h"

namespace kjit {

/// PTX or a cubin, loaded in a context.
class CudaModule {
public:
  /// `links` is what the code holds, and `kernel` is for messages.
  CudaModule(const CudaContext &context, const std::string &code,
             const KernelInfo &kernel, const LinkInputs &links);

  CUmodule get() const { return module.get(); }
  /// Calls each `LinkInput::onLoad`, once the module is ready to run.
  void announce(const LinkInputs &links);

private:
  CUresult load(const CudaContext &context, const std::string &code,
                bool asLibrary, std::vector<char> &log);

  CUlibrary library = nullptr;
  std::shared_ptr<CUmod_st> module;
  /// After `module`, so that they go first.
  std::vector<std::shared_ptr<void>> heldByListeners;
};

} // namespace kjit

#endif // KJIT_LIB_HOST_CUDA_CUDAMODULE_H
