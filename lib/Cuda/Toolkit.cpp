#include "kjit/Cuda/Toolkit.h"

#include "kjit/Cuda/Machine.h"
#include "kjit/Cuda/Nvrtc.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::cuda;

SearchEnvironment cuda::environmentFor(Component component) {
  SearchEnvironment environment = SearchEnvironment::ofThisProcess();
  if (component == Component::Libdevice)
    return environment;
  if (std::optional<CudaVersion> driver = assumedDriverVersion())
    environment.newestMajor = driver->major;
  if (!llvm::is_contained(headerComponents, component))
    return environment;
  if (tryDiscover(Component::Nvrtc, environment)) {
    environment.companion = findNvrtc();
    environment.newestMajor = nvrtcVersion().major;
  }
  return environment;
}

/// Remembers a success; after a failure the next call looks again.
template <Component component>
static const std::string &discoverOnce() {
  static const std::string path =
      discover(component, environmentFor(component));
  return path;
}

std::string cuda::findLibdevice() {
  return discoverOnce<Component::Libdevice>();
}

std::string cuda::findPtxas() { return discoverOnce<Component::Ptxas>(); }

std::string cuda::findNvrtc() { return discoverOnce<Component::Nvrtc>(); }

std::string cuda::findNvJitLink() {
  return discoverOnce<Component::NvJitLink>();
}

std::vector<std::string> cuda::findHeaderFolders() {
  std::vector<std::string> folders;
  for (Component component : headerComponents)
    if (auto folder = tryDiscover(component, environmentFor(component));
        folder && !llvm::is_contained(folders, *folder))
      folders.push_back(*folder);
  return folders;
}
