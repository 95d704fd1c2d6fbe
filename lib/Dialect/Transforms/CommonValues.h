#ifndef KJIT_LIB_DIALECT_TRANSFORMS_COMMONVALUES_H
#define KJIT_LIB_DIALECT_TRANSFORMS_COMMONVALUES_H

#include "kjit/Dialect/IR/Ops.h"

namespace kjit::kj {

/// Replaces each operation that repeats an earlier one, and erases those that
/// are unused. Says whether it changed anything.
bool shareCommonValues(FuncOp function);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_COMMONVALUES_H
