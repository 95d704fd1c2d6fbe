// The parts of the CUDA toolkit, found in the order that docs/targets.md gives.
// Each is looked for at its first use, from any thread. A missing one is an
// `Error` that lists the places tried.

#ifndef KJIT_CUDA_TOOLKIT_H
#define KJIT_CUDA_TOOLKIT_H

#include "kjit/Support/Export.h"

#include <string>

namespace kjit::cuda {

KJIT_EXPORT std::string findLibdevice();
KJIT_EXPORT std::string findPtxas();
KJIT_EXPORT std::string findNvrtc();

} // namespace kjit::cuda

#endif // KJIT_CUDA_TOOLKIT_H
