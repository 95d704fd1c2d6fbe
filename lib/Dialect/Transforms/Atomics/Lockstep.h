// How alike the ways are that threads and blocks take through a kernel.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_ATOMICS_LOCKSTEP_H
#define KJIT_LIB_DIALECT_TRANSFORMS_ATOMICS_LOCKSTEP_H

#include "kjit/Dialect/Analysis/Dependence.h"

namespace kjit::kj {

/// Whether a block's threads could wait for each other where they now end. They
/// cannot if a barrier or a warp's operation counts on some having ended.
bool canMeetAtEnd(FuncOp kernel, const Dependence &dependence,
                  Formulas &formulas);

enum class Workload : uint8_t {
  /// Some blocks may take much longer than others.
  Uneven,
  Heavy,
  /// A block takes little longer than an atomic for which all contend.
  Light,
};

Workload workloadOf(FuncOp kernel, const Dependence &dependence,
                    Formulas &formulas);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_ATOMICS_LOCKSTEP_H
