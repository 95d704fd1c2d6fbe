#ifndef KJIT_LIB_COMPILER_PARSEMLIR_H
#define KJIT_LIB_COMPILER_PARSEMLIR_H

#include "mlir/IR/BuiltinOps.h"

namespace kjit {

/// Reads and verifies a file of the kj dialect. Throws `Error`.
mlir::OwningOpRef<mlir::ModuleOp> parseMLIR(mlir::MLIRContext &context,
                                            const std::string &path);

} // namespace kjit

#endif // KJIT_LIB_COMPILER_PARSEMLIR_H
