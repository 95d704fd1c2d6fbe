#ifndef KJIT_DIALECT_ANALYSIS_USEFULFACTS_H
#define KJIT_DIALECT_ANALYSIS_USEFULFACTS_H

#include "kjit/ABI/LaunchFacts.h"
#include "kjit/Dialect/IR/Ops.h"

namespace kjit::kj {

/// What a launch could tell `kernel` to its advantage. It judges only what is
/// worth a compile: any fact is safe.
UsefulFacts findUsefulFacts(FuncOp kernel);

} // namespace kjit::kj

#endif // KJIT_DIALECT_ANALYSIS_USEFULFACTS_H
