#ifndef KJIT_LIB_COMPILER_LARGESTACK_H
#define KJIT_LIB_COMPILER_LARGESTACK_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>

namespace kjit {

using Work = llvm::function_ref<void()>;

/// Runs `work` on a stack that is large enough for any input within the
/// limits, however small the caller's is. Exceptions reach the caller.
void runOnLargeStack(Work work);

/// From there, runs `work` on the caller's stack. A user's callback may be in
/// an interpreter that checks where its stack is.
void runOnCallersStack(Work work);

template <typename Compute>
auto resultOf(void (*run)(Work), Compute compute) {
  std::optional<decltype(compute())> result;
  run([&] { result.emplace(compute()); });
  return std::move(*result);
}

template <typename Compute>
auto onLargeStack(Compute compute) {
  return resultOf(runOnLargeStack, compute);
}

template <typename Compute>
auto onCallersStack(Compute compute) {
  return resultOf(runOnCallersStack, compute);
}

} // namespace kjit

#endif // KJIT_LIB_COMPILER_LARGESTACK_H
