// Loops over every index of a shape, in C order.

#ifndef KJIT_LIB_SEMA_VALUES_LOOPNESTS_H
#define KJIT_LIB_SEMA_VALUES_LOOPNESTS_H

#include "Values/Builder.h"

namespace kjit::sema {

/// Gives the next of the scalars that a loop carries, in their first types.
using LoopStep =
    llvm::function_ref<Values(const Values &indices, const Values &carried)>;

inline std::vector<Type> indexTypes(size_t rank) {
  return {rank, Type::ofScalar(dtype::int64, /*weak=*/true)};
}

/// A tuple of the types of scalars, neither constant nor weak.
Type carriedType(const Values &values);

/// Plain control flow, for a `step` that writes.
Values loopOver(Builder &b, const Values &shape, const Values &initial,
                LoopStep step);

/// Runs `action` if `condition` holds.
void doIf(Builder &b, const Value &condition,
          llvm::function_ref<void()> action);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_LOOPNESTS_H
