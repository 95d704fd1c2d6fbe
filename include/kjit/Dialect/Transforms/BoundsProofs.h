// Which checks of indices a launch can do without.

#ifndef KJIT_DIALECT_TRANSFORMS_BOUNDSPROOFS_H
#define KJIT_DIALECT_TRANSFORMS_BOUNDSPROOFS_H

#include "kjit/ABI/LaunchConditions.h"
#include "kjit/Dialect/IR/Ops.h"

namespace kjit::kj {

struct BoundsProofs {
  LaunchConditions launch;
  /// For each `kj.checked_index` of the module in turn, the bits of the
  /// conditions under which it always holds; or nothing if none are known.
  std::vector<std::optional<uint64_t>> needs;
};

/// For a module after the general passes, which stays as it is. With
/// `smallNumbers`, the proofs are for the launches of which that fact holds.
/// There are conditions only if the module has one kernel.
mlir::FailureOr<BoundsProofs> proveBounds(mlir::ModuleOp general,
                                          bool smallNumbers);

/// For a copy of that module, and the `LaunchFacts::metConditions` of a launch.
void dropProvenChecks(mlir::ModuleOp variant, const BoundsProofs &proofs,
                      uint64_t metConditions);
/// For code that has nowhere to report. It keeps those that the user asked for.
void dropDefaultChecks(mlir::ModuleOp variant);

} // namespace kjit::kj

#endif // KJIT_DIALECT_TRANSFORMS_BOUNDSPROOFS_H
