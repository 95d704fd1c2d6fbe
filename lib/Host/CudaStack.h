#ifndef KJIT_LIB_HOST_CUDASTACK_H
#define KJIT_LIB_HOST_CUDASTACK_H

#include "kjit/Cuda/Driver.h"

namespace kjit {

/// Gives each thread of the current context the stack that `KJIT_STACK_BYTES`
/// asks for, if it is set. The driver cannot tell how much recursion needs.
void setStackSizeFromEnvironment(const cuda::Driver &driver);

} // namespace kjit

#endif // KJIT_LIB_HOST_CUDASTACK_H
