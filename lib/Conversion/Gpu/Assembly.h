// Instructions that LLVM has no name for, as inline PTX.

#ifndef KJIT_LIB_CONVERSION_GPU_ASSEMBLY_H
#define KJIT_LIB_CONVERSION_GPU_ASSEMBLY_H

#include "../Common/Platform.h"

namespace kjit::lowering {

/// No memory access moves across it. The back end makes what has side effects
/// convergent too.
Value assembly(Emitter &e, StringRef text, StringRef constraints, Type result,
               ValueRange operands, bool hasSideEffects = false);

/// An `ld` or `st` of an element of the kj value `array`, with a cache
/// operator.
Value loadWithHint(Emitter &e, Value array, Value address, StringRef hint);
void storeWithHint(Emitter &e, Value array, Value address, StringRef hint,
                   Value value);

/// A conversion between float16 and an integer in one instruction of a GPU,
/// where LLVM would use several. From float16 it rounds to the nearest.
Value convertFloat16(Emitter &e, Value value, ScalarType from, ScalarType to);

/// A GPU's fast `tanh` of a float32, from sm_75.
Value approximateTanh(Emitter &e, Value x);

} // namespace kjit::lowering

#endif // KJIT_LIB_CONVERSION_GPU_ASSEMBLY_H
