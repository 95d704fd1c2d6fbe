// Unrolls as much of a kernel as its merged threads can bear.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_THREADS_STRAIGHTEN_H
#define KJIT_LIB_DIALECT_TRANSFORMS_THREADS_STRAIGHTEN_H

#include "kjit/Dialect/Analysis/Origins.h"

namespace kjit::kj {

/// Of a kernel with its loops unrolled, before it is simplified.
inline constexpr uint64_t maxStraightened = 2000;

/// Whether a thread would make too many accesses to unroll them all.
bool isLong(FuncOp kernel);
/// Whether such a kernel has a loop in which merged threads might share a load.
bool mayShareInLoop(FuncOp kernel, const Origins &origins);

/// Unrolls all loops of a kernel that is not long, and otherwise the innermost,
/// wholly or in part. It leaves the rest flat, and says whether there are any
/// but at edges.
bool straighten(FuncOp kernel);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_THREADS_STRAIGHTEN_H
