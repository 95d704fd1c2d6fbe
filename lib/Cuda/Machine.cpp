#include "kjit/Cuda/Machine.h"

#include "kjit/Cuda/Discovery.h"
#include "kjit/Cuda/Driver.h"
#include "kjit/Cuda/Ptxas.h"
#include "kjit/Support/Diagnostics.h"

using namespace kjit;
using namespace kjit::cuda;

std::optional<CudaVersion> cuda::driverVersion() {
  try {
    return Driver::get().version();
  } catch (const Error &) {
    return std::nullopt;
  }
}

static std::optional<Arch> gpuCapability() {
  try {
    const Driver &driver = Driver::get();
    return driver.capability(driver.currentGpu());
  } catch (const Error &) {
    return std::nullopt;
  }
}

TargetChoice cuda::chooseTargetForFile(const TargetOptions &options) {
  TargetRequest request{.arch = options.arch, .version = options.version};
  request.driver = options.driver ? options.driver : driverVersion();
  if (!options.arch)
    request.gpu = gpuCapability();
  std::optional<std::string> ptxas = options.ptxas;
  if (!ptxas)
    ptxas = tryDiscover(Component::Ptxas, SearchEnvironment::ofThisProcess());
  if (ptxas)
    request.assembler = ptxasVersion(*ptxas);
  return chooseTarget(request);
}
