#ifndef KJIT_IRGEN_IRGEN_H
#define KJIT_IRGEN_IRGEN_H

#include "kjit/Sema/Code.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace kjit {

/// Typed code in the kj dialect, which this loads into `context`.
mlir::OwningOpRef<mlir::ModuleOp> generateIR(mlir::MLIRContext &context,
                                             const code::Module &module);

} // namespace kjit

#endif // KJIT_IRGEN_IRGEN_H
