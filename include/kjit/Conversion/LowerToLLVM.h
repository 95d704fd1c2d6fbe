#ifndef KJIT_CONVERSION_LOWERTOLLVM_H
#define KJIT_CONVERSION_LOWERTOLLVM_H

#include "kjit/ABI/KernelInfo.h"
#include "kjit/Target/Target.h"

#include "mlir/IR/BuiltinOps.h"

namespace kjit {

/// Replaces the kj functions of `module`, as `kj::addVariantPasses` leaves
/// them, with the LLVM and NVVM dialects. Returns all of the binary but its
/// code; the error sites have no line text. Throws `UnmetRequirements` if the
/// code needs a newer target.
mlir::FailureOr<Binary> lowerToLLVM(mlir::ModuleOp module,
                                    const Target &target);

/// Makes the same known to a command line, as `convert-kj-to-llvm`.
void registerLowerToLLVMPass();

} // namespace kjit

#endif // KJIT_CONVERSION_LOWERTOLLVM_H
