#ifndef KJIT_LIB_CONVERSION_COMMON_POLLEDLOADS_H
#define KJIT_LIB_CONVERSION_COMMON_POLLEDLOADS_H

#include "kjit/Dialect/Analysis/Origins.h"

namespace kjit::lowering {

/// The loads by which a loop waits for another thread, another kernel or the
/// host to write. Each must read memory every time.
llvm::DenseSet<mlir::Operation *> findPolledLoads(kj::FuncOp function,
                                                  const kj::Origins &origins);

} // namespace kjit::lowering

#endif // KJIT_LIB_CONVERSION_COMMON_POLLEDLOADS_H
