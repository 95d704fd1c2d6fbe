// From the remarks of one variant's passes to the findings of an explanation.

#ifndef KJIT_LIB_COMPILER_FINDINGS_H
#define KJIT_LIB_COMPILER_FINDINGS_H

#include "kjit/Compiler/Specialization.h"

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace kjit {

struct Leftovers;

/// On each array in a frame. Only LLVM decides which of them stay there.
void remarkOnFrames(mlir::ModuleOp variant);

/// Drops the remarks that the finished code has made untrue, and turns those on
/// what holds it back into warnings. Without `left`, that code is not known.
void weighRemarks(std::vector<Diagnostic> &remarks, const Leftovers *left);

/// Says so if the options turn any optimisation off.
std::optional<std::string> describeDisabled(const CompileOptions &options);

} // namespace kjit

#endif // KJIT_LIB_COMPILER_FINDINGS_H
