#ifndef KJIT_DIALECT_IR_FACTS_H
#define KJIT_DIALECT_IR_FACTS_H

#include "kjit/ABI/KernelInfo.h"
#include "kjit/Dialect/IR/Ops.h"

namespace kjit::kj {

/// The facts stated on `op`, if it is the module, or on the module around it.
LaunchFacts factsOf(mlir::Operation *op);
void setFacts(mlir::ModuleOp module, LaunchFacts facts);

/// Whether every array of this type is within `LaunchFacts::smallCount` and
/// `smallSpan`, so that its offsets fit 32 bits.
bool isSmall(ArrayType type, LaunchFacts facts);

} // namespace kjit::kj

#endif // KJIT_DIALECT_IR_FACTS_H
