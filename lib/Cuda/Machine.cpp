#include "kjit/Cuda/Machine.h"

#include "kjit/Cuda/Driver.h"
#include "kjit/Cuda/Ptxas.h"
#include "kjit/Cuda/Toolkit.h"
#include "kjit/Support/Settings.h"
#include "kjit/Support/Text.h"

#include <atomic>

using namespace kjit;
using namespace kjit::cuda;

std::optional<CudaVersion> cuda::driverVersion() {
  // Each compile asks, and a search that fails is slow.
  static std::atomic<bool> isMissing = false;
  try {
    if (!isMissing)
      return Driver::get().version();
  } catch (const Error &) {
    isMissing = true;
  }
  return std::nullopt;
}

template <typename T>
static std::optional<T> readVariable(const settings::Text &setting,
                                     T (*parse)(std::string_view)) {
  std::string text = setting.text();
  if (text.empty())
    return std::nullopt;
  try {
    return parse(text);
  } catch (const Error &error) {
    const Diagnostic &cause = error.diagnostics().front();
    throw Error(cause.name, concat(setting.name, ": ", cause.message));
  }
}

static std::optional<CudaVersion> namedDriverVersion() {
  return readVariable(settings::driverVersion, parseCudaVersion);
}

std::optional<CudaVersion> cuda::assumedDriverVersion() {
  std::optional<CudaVersion> named = namedDriverVersion();
  return named ? named : driverVersion();
}

std::optional<Arch> cuda::assumedArch() {
  return readVariable(settings::arch, parseArch);
}

TargetRequest cuda::requestForGpu(Arch gpu, CudaVersion driver) {
  return {.arch = assumedArch(),
          .gpu = gpu,
          .driver = std::min(driver, namedDriverVersion().value_or(driver))};
}

static std::optional<Arch> gpuCapability() {
  try {
    const Driver &driver = Driver::get();
    return driver.capability(driver.currentGpu());
  } catch (const Error &) {
    return std::nullopt;
  }
}

FileTarget cuda::describeFileTarget(const TargetOptions &options) {
  TargetRequest request{.arch = options.arch ? options.arch : assumedArch(),
                        .driver = options.driver ? options.driver
                                                 : assumedDriverVersion(),
                        .version = options.version,
                        .destination = Destination::PtxFile};
  if (!request.arch)
    request.gpu = gpuCapability();
  std::optional<std::string> ptxas = options.ptxas;
  if (!ptxas)
    ptxas = tryDiscover(Component::Ptxas, environmentFor(Component::Ptxas));
  if (ptxas)
    request.assembler = ptxasVersion(*ptxas);

  try {
    chooseTarget(request);
    return {request, ptxas};
  } catch (const Error &error) {
    // The user may not know that the machine had a say.
    Diagnostic diagnostic = error.diagnostics().front();
    auto mentions = [&](std::string_view who) {
      return diagnostic.message.find(who) != std::string::npos;
    };
    if (!options.driver && !namedDriverVersion() && mentions("the driver"))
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
