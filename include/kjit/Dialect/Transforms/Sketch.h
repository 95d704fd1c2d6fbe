// How `--kj-advise` learns of the launch that it is to look at.

#ifndef KJIT_DIALECT_TRANSFORMS_SKETCH_H
#define KJIT_DIALECT_TRANSFORMS_SKETCH_H

#include "kjit/ABI/LaunchSketch.h"

#include "mlir/IR/BuiltinOps.h"

namespace kjit::kj {

void setSketch(mlir::ModuleOp module, const LaunchSketch &launch);
std::optional<LaunchSketch> sketchOf(mlir::ModuleOp module);

} // namespace kjit::kj

#endif // KJIT_DIALECT_TRANSFORMS_SKETCH_H
