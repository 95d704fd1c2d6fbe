// The parts of the CUDA toolkit, found in the order that docs/targets.md gives.
// Each is looked for at its first use, from any thread. A missing one is an
// `Error` that lists the places tried.

#ifndef KJIT_CUDA_TOOLKIT_H
#define KJIT_CUDA_TOOLKIT_H

#include "kjit/Cuda/Discovery.h"
#include "kjit/Support/Export.h"

#include <vector>

namespace kjit::cuda {

KJIT_EXPORT std::string findLibdevice();
KJIT_EXPORT std::string findPtxas();
KJIT_EXPORT std::string findNvrtc();
KJIT_EXPORT std::string findNvJitLink();

/// This process, with what it prefers for the component: tools that the driver
/// can follow, and headers that go with NVRTC.
SearchEnvironment environmentFor(Component component);

/// The folders of the toolkit's headers, as far as they are installed.
KJIT_EXPORT std::vector<std::string> findHeaderFolders();

} // namespace kjit::cuda

#endif // KJIT_CUDA_TOOLKIT_H
