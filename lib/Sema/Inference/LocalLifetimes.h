#ifndef KJIT_LIB_SEMA_INFERENCE_LOCALLIFETIMES_H
#define KJIT_LIB_SEMA_INFERENCE_LOCALLIFETIMES_H

#include "kjit/Sema/Code.h"

namespace kjit::sema {

/// A function that returns its own local array is inlined, which gives each
/// call site one buffer. This refuses a loop that still needs the last trip's
/// result when the same call fills that buffer again. A recursive function
/// cannot be inlined, and so may not return one at all.
void checkLocalLifetimes(const code::Function &function,
                         bool isRecursive = false);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_INFERENCE_LOCALLIFETIMES_H
