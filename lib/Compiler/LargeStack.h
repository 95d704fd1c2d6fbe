#ifndef KJIT_LIB_COMPILER_LARGESTACK_H
#define KJIT_LIB_COMPILER_LARGESTACK_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>

namespace kjit {

/// Runs `work` on a stack that is large enough for any input within the
/// limits, however small the caller's is. Exceptions reach the caller.
void runOnLargeStack(llvm::function_ref<void()> work);

template <typename Work>
auto onLargeStack(Work work) {
  std::optional<decltype(work())> result;
  runOnLargeStack([&] { result.emplace(work()); });
  return std::move(*result);
}

} // namespace kjit

#endif // KJIT_LIB_COMPILER_LARGESTACK_H
