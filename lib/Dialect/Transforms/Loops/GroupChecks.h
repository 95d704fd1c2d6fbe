#ifndef KJIT_LIB_DIALECT_TRANSFORMS_LOOPS_GROUPCHECKS_H
#define KJIT_LIB_DIALECT_TRANSFORMS_LOOPS_GROUPCHECKS_H

#include "mlir/Pass/Pass.h"

namespace kjit::kj {

/// A pass on a module, after all others on loops. It flattens those of the
/// functions that have index checks.
std::unique_ptr<mlir::Pass> createGroupChecks();

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_LOOPS_GROUPCHECKS_H
