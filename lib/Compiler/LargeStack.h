#ifndef KJIT_LIB_COMPILER_LARGESTACK_H
#define KJIT_LIB_COMPILER_LARGESTACK_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>

namespace kjit {

using Work = llvm::function_ref<void()>;

/// Runs `work` on a stack that is large enough for any input within the
/// limits, however small the caller's is. Exceptions reach the caller.
void runOnLargeStack(Work work);

/// From there, runs `work` on the thread that is waiting. A user's callback
/// must run where its locks and its thread-local state are.
void runOnCallersThread(Work work);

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
auto onCallersThread(Compute compute) {
  return resultOf(runOnCallersThread, compute);
}

} // namespace kjit

#endif // KJIT_LIB_COMPILER_LARGESTACK_H
