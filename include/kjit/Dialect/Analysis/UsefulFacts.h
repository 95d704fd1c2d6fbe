#ifndef KJIT_DIALECT_ANALYSIS_USEFULFACTS_H
#define KJIT_DIALECT_ANALYSIS_USEFULFACTS_H

#include "kjit/ABI/LaunchFacts.h"
#include "kjit/Dialect/IR/Ops.h"

namespace kjit::kj {

/// What a launch could tell `kernel` to its advantage. It judges only what is
/// worth a compile: any fact is safe.
UsefulFacts findUsefulFacts(FuncOp kernel);

/// States the value of a number, as an attribute of the kernel's argument.
void fixNumber(FuncOp kernel, LaunchNumber number, int64_t value);

/// What is stated of an argument of a kernel: its value, or an extent.
std::optional<int64_t> fixedNumber(mlir::Value argument,
                                   std::optional<unsigned> axis = {});

} // namespace kjit::kj

#endif // KJIT_DIALECT_ANALYSIS_USEFULFACTS_H
