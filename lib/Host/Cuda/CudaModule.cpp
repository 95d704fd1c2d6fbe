#include "CudaModule.h"

#include "kjit/Cuda/LinkingDriver.h"
#include "kjit/Support/Gates.h"
#include "kjit/Support/Text.h"

#include <algorithm>

using namespace kjit;

CUresult CudaModule::load(const CudaContext &context, const std::string &code,
                          bool asLibrary, std::vector<char> &log) {
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER,
                            CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log.data(), reinterpret_cast<void *>(log.size() - 1)};
  CUmodule loaded = nullptr;
  InsideGate noExit(Gate::Exit);
  if (!asLibrary) {
    CUresult result = context.driver.moduleLoadDataEx.unchecked(
        &loaded, code.c_str(), std::size(options), options, values);
    if (result == CUDA_SUCCESS)
      module = context.own(loaded, context.driver.moduleUnload);
    return result;
  }

  const cuda::LinkingDriver &driver = cuda::LinkingDriver::get();
  if (CUresult result = driver.libraryLoadData.unchecked(
          &library, code.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0))
    return result;
  auto owner = context.own(library, driver.libraryUnload);
  CUresult result = driver.libraryGetModule.unchecked(&loaded, library);
  module = {owner, loaded};
  return result;
}

CudaModule::CudaModule(const CudaContext &context, const std::string &code,
                       const KernelInfo &kernel, const LinkInputs &links) {
  // Listeners that were written for numba-cuda expect a library.
  bool asLibrary =
      std::ranges::any_of(
          links, [](const auto &link) { return bool(link->onLoad); }) &&
      cuda::LinkingDriver::get().libraryLoadData.unchecked;
  std::vector<char> log(size_t(16) * 1024);
  CudaContext::Scope scope(context);
  CUresult result = load(context, code, asLibrary, log);
  if (result == CUDA_SUCCESS)
    return;

  Diagnostic diagnostic = Diagnostic::error(
      "load-failed"_diag, kernel.location,
      concat("the driver (CUDA ", context.driver.version(), ") cannot load '",
             kernel.name, "': ", cuda::describe(result)));
  if (log.front())
    diagnostic.notes.push_back({{}, log.data()});
  throw Error(std::move(diagnostic));
}

void CudaModule::announce(const LinkInputs &links) {
  for (const auto &link : links)
    if (link->onLoad)
      heldByListeners.push_back(
          link->onLoad({reinterpret_cast<uintptr_t>(get()),
                        reinterpret_cast<uintptr_t>(library)}));
}
