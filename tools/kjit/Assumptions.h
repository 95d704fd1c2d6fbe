#ifndef KJIT_TOOLS_KJIT_ASSUMPTIONS_H
#define KJIT_TOOLS_KJIT_ASSUMPTIONS_H

#include "kjit/ABI/KernelInfo.h"

#include <span>

namespace kjit::command {

/// The facts that `--assume` states of a launch of `kernel`.
LaunchFacts parseAssumptions(std::span<const std::string> assumptions,
                             const KernelInfo &kernel);

} // namespace kjit::command

#endif // KJIT_TOOLS_KJIT_ASSUMPTIONS_H
