// The kernel that `kjit doctor` tries.

#ifndef KJIT_TOOLS_KJIT_TRIAL_H
#define KJIT_TOOLS_KJIT_TRIAL_H

#include "kjit/Host/Selection.h"

namespace kjit::command {

/// Compiles and runs a kernel that needs libdevice, and checks its results.
/// With `linksCuda` it is linked with CUDA C++. Throws `Error` if it fails.
void runTrial(const std::shared_ptr<Device> &device, bool linksCuda);

} // namespace kjit::command

#endif // KJIT_TOOLS_KJIT_TRIAL_H
