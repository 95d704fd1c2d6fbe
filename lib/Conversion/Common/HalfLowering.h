#ifndef KJIT_LIB_CONVERSION_COMMON_HALFLOWERING_H
#define KJIT_LIB_CONVERSION_COMMON_HALFLOWERING_H

#include "Emitter.h"

namespace kjit::lowering {

/// An integer that float32 holds exactly, and that rounds to the same bfloat16
/// as `integer` does.
Value roundToOddSingle(Emitter &e, Value integer, bool isSigned);

/// A conversion between float16 and an integer in one instruction of a GPU,
/// where LLVM would use several. From float16 it rounds to the nearest.
Value convertFloat16(Emitter &e, Value value, ScalarType from, ScalarType to);

/// A GPU's fast `tanh` of a float32, from sm_75.
Value approximateTanh(Emitter &e, Value x);

/// `a * b + c` of float16 or bfloat16, rounded once, without an instruction for
/// that.
Value emulateHalfFma(Emitter &e, Value a, Value b, Value c);

} // namespace kjit::lowering

#endif // KJIT_LIB_CONVERSION_COMMON_HALFLOWERING_H
