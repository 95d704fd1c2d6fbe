#include "kjit/Cuda/Survey.h"

#include "kjit/Cuda/Driver.h"
#include "kjit/Cuda/Linkers.h"
#include "kjit/Cuda/Nvrtc.h"
#include "kjit/Cuda/Ptxas.h"
#include "kjit/Cuda/Toolkit.h"
#include "kjit/Support/Text.h"

#include <dlfcn.h>
#include <fstream>

using namespace kjit;
using namespace kjit::cuda;

/// Runs `work`, and gives the message of its error, if any.
template <typename Work>
static std::string problemOf(Work work) {
  try {
    work();
    return {};
  } catch (const Error &error) {
    return error.diagnostics().front().message;
  }
}

/// The number that a header defines `macro` as, or 0.
static unsigned definedNumber(const std::string &header,
                              std::string_view macro) {
  std::ifstream in(header);
  for (std::string line; std::getline(in, line);) {
    std::istringstream words(line);
    std::string directive, name;
    unsigned number = 0;
    if (words >> directive >> name >> number && directive == "#define" &&
        name == macro)
      return number;
  }
  return 0;
}

static std::string versionOf(Component component, const std::string &path) {
  switch (component) {
  case Component::Ptxas:
  case Component::Fatbinary:
    return concat(ptxasVersion(path));
  case Component::Nvrtc:
    return concat(nvrtcVersion());
  case Component::NvJitLink:
    return concat(nvJitLinkVersion());
  case Component::Headers:
    if (unsigned number = definedNumber(path + "/cuda.h", "CUDA_VERSION"))
      return concat(CudaVersion{number / 1000, number % 1000 / 10});
    break;
  case Component::Cccl:
    if (unsigned number =
            definedNumber(path + "/cuda/std/__cccl/version.h", "CCCL_VERSION"))
      return concat(number / 1000000, ".", number / 1000 % 1000);
    break;
  case Component::Libdevice:
  case Component::Crt:
    // The files state none.
    break;
  }
  return {};
}

static void surveyDriver(Survey &found) {
  found.driver.name = "driver";
  found.driver.problem = problemOf([&] {
    const Driver &driver = Driver::get();
    found.driver.version = concat(driver.version());
    if (Dl_info info{};
        dladdr(reinterpret_cast<void *>(driver.init.unchecked), &info))
      found.driver.path = info.dli_fname;
    found.gpuProblem = problemOf([&] {
      driver.currentGpu();
      int count = 0;
      driver.deviceGetCount(&count);
      for (int index = 0; index < count; ++index) {
        CUdevice gpu = 0;
        driver.deviceGet(&gpu, index);
        found.gpus.push_back({driver.name(gpu), driver.capability(gpu)});
      }
    });
  });
}

Survey cuda::survey() {
  Survey found;
  surveyDriver(found);
  using enum Component;
  for (Component component :
       {Libdevice, Ptxas, Fatbinary, Nvrtc, NvJitLink, Headers, Cccl, Crt}) {
    Survey::Part &part = found.components.emplace_back();
    part.name = nameOf(component);
    part.problem = problemOf([&] {
      part.path = discover(component, environmentFor(component));
      part.version = versionOf(component, part.path);
    });
  }
  return found;
}
