#ifndef KJIT_DIALECT_ANALYSIS_POLLEDLOADS_H
#define KJIT_DIALECT_ANALYSIS_POLLEDLOADS_H

#include "kjit/Dialect/Analysis/Origins.h"

namespace kjit::kj {

/// The loads by which a loop waits for another thread, another kernel or the
/// host to write. Each must read memory every time. The loops must be flat.
llvm::DenseSet<mlir::Operation *> findPolledLoads(FuncOp function,
                                                  const Origins &origins);

} // namespace kjit::kj

#endif // KJIT_DIALECT_ANALYSIS_POLLEDLOADS_H
