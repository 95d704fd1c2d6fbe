#ifndef KJIT_LIB_DIALECT_TRANSFORMS_ATOMICS_EARLYLOADS_H
#define KJIT_LIB_DIALECT_TRANSFORMS_ATOMICS_EARLYLOADS_H

#include "kjit/Dialect/Analysis/Dependence.h"

namespace kjit::kj {

/// Moves a few loads ahead of the checks of indices that come from the data.
void startLoadsBeforeChecks(FuncOp kernel, const Origins &origins,
                            const Dependence &dependence);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_ATOMICS_EARLYLOADS_H
