#ifndef KJIT_LIB_CONVERSION_COMMON_HALFLOWERING_H
#define KJIT_LIB_CONVERSION_COMMON_HALFLOWERING_H

#include "Emitter.h"

namespace kjit::lowering {

/// An integer that float32 holds exactly, and that rounds to the same bfloat16
/// as `integer` does.
Value roundToOddSingle(Emitter &e, Value integer, bool isSigned);

/// `a * b + c` of float16 or bfloat16, rounded once, without an instruction for
/// that.
Value emulateHalfFma(Emitter &e, Value a, Value b, Value c);

} // namespace kjit::lowering

#endif // KJIT_LIB_CONVERSION_COMMON_HALFLOWERING_H
