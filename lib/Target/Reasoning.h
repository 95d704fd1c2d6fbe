// The parts of `chooseTarget`.

#ifndef KJIT_LIB_TARGET_REASONING_H
#define KJIT_LIB_TARGET_REASONING_H

#include "kjit/Target/Choice.h"

namespace kjit {

template <typename T>
struct Reasoned {
  T value;
  std::string reason;
};

/// "6.1" for sm_61.
std::string capabilityOf(Arch arch);

/// Throws `Error` if the GPU, the driver or the user has ruled out an
/// architecture that a line needs.
void checkCapability(const TargetRequest &request, Arch arch,
                     const Requirement &requirement);

/// For a line that needs newer PTX than `limit`, a phrase, allows.
[[noreturn]] void refuseVersion(const TargetRequest &request,
                                const Requirement &requirement,
                                const std::string &limit,
                                const std::string &remedy);

/// Throws `Error` if no tool can make machine code that the driver will load.
Reasoned<Route> chooseRoute(const TargetRequest &request, Arch machine);

} // namespace kjit

#endif // KJIT_LIB_TARGET_REASONING_H
