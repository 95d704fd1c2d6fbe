#ifndef KJIT_LIB_BACKEND_COMMON_CACHING_H
#define KJIT_LIB_BACKEND_COMMON_CACHING_H

#include "Stages.h"

#include <functional>

namespace kjit::backend {

/// What `generate` makes of `module`, from the disk cache if it is there. The
/// module must have all its libraries linked in, as nothing else is in the key.
std::string throughCache(const llvm::Module &module,
                         const llvm::TargetMachine &machine,
                         const BackendOptions &options,
                         const std::function<std::string()> &generate);

} // namespace kjit::backend

#endif // KJIT_LIB_BACKEND_COMMON_CACHING_H
