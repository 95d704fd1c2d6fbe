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

  try {
    return chooseTarget(request);
  } catch (const Error &error) {
    // The user may not know that the machine had a say.
    Diagnostic diagnostic = error.diagnostics().front();
    auto mentions = [&](std::string_view who) {
      return diagnostic.message.find(who) != std::string::npos;
    };
    if (!options.driver && mentions("the driver"))
      diagnostic.notes.push_back(
          {{},
           "that is this machine's driver; to compile for another, give its "
           "CUDA version with --driver-version"});
    if (ptxas && !options.ptxas && mentions("ptxas"))
      diagnostic.notes.push_back(
          {{},
           "that is " + *ptxas + "; name another with --ptxas or KJIT_PTXAS"});
    throw Error(std::move(diagnostic));
  }
}
