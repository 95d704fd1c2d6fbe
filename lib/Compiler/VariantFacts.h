// Which facts of a launch the options let a variant use.

#ifndef KJIT_LIB_COMPILER_VARIANTFACTS_H
#define KJIT_LIB_COMPILER_VARIANTFACTS_H

#include "kjit/Compiler/Specialization.h"

#include "mlir/IR/BuiltinOps.h"

namespace kjit {

/// Fills in `kernel.usefulFacts`.
void noteUsefulFacts(mlir::ModuleOp general, const CompileOptions &options,
                     KernelInfo &kernel);

/// States on `variant` those of `facts` that it may use, and returns them.
LaunchFacts stateFacts(mlir::ModuleOp variant,
                       std::span<const KernelInfo> kernels,
                       const CompileOptions &options, LaunchFacts facts);

} // namespace kjit

#endif // KJIT_LIB_COMPILER_VARIANTFACTS_H
