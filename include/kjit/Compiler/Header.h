#ifndef KJIT_COMPILER_HEADER_H
#define KJIT_COMPILER_HEADER_H

#include "kjit/ABI/KernelInfo.h"

#include <span>

namespace kjit {

/// A C header that holds `code`, which is anything that the driver loads, and a
/// typed launcher for each kernel. Its names start with `name`.
KJIT_EXPORT std::string writeHeader(std::string_view name,
                                    std::string_view code,
                                    std::span<const KernelInfo> kernels);

} // namespace kjit

#endif // KJIT_COMPILER_HEADER_H
