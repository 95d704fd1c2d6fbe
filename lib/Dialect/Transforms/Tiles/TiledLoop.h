// The loop of a tiled kernel, which runs the rounds of all members in step.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_TILES_TILEDLOOP_H
#define KJIT_LIB_DIALECT_TRANSFORMS_TILES_TILEDLOOP_H

#include "Staging.h"

namespace kjit::kj {

/// Ends the builder's block with the loop, and leaves the builder at the end of
/// a new block, where `handover.results` are set. The whole block must come.
void emitTiledLoop(ScalarBuilder &b, const TilePlan &plan,
                   llvm::ArrayRef<Stage> stages, Handover &handover);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_TILES_TILEDLOOP_H
