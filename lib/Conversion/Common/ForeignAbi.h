// What calls to and from other compilers' code have in common.

#ifndef KJIT_LIB_CONVERSION_COMMON_FOREIGNABI_H
#define KJIT_LIB_CONVERSION_COMMON_FOREIGNABI_H

#include "Lowering.h"

namespace kjit::lowering {

/// CUDA C++ takes a narrow integer of the kj type `type` to fill 32 bits.
Value extendedForC(Emitter &e, Value lowered, Type type);

/// Under Numba's ABI the status tells of a failure. Nobody has given a module
/// of such functions an error record, so its reports, which would trap, go.
void leaveErrorsToCallers(mlir::ModuleOp module);

/// Each input is the parts of a scalar, or an array with its strides. Gives the
/// parts of the results, whose types are `resultTypes`.
SmallVector<Value>
lowerExternalCall(Emitter &e, Platform &platform, kj::ExternalCallOp op,
                  ArrayRef<std::variant<Parts, Descriptor>> inputs,
                  ArrayRef<Type> resultTypes);

} // namespace kjit::lowering

#endif // KJIT_LIB_CONVERSION_COMMON_FOREIGNABI_H
