#ifndef KJIT_LIB_DIALECT_TRANSFORMS_ROWS_CHUNKS_H
#define KJIT_LIB_DIALECT_TRANSFORMS_ROWS_CHUNKS_H

#include "Tiles.h"

namespace kjit::kj {

/// Gives the loop a copy that goes through tiles, a chunk of rounds at a time,
/// and the test that sends a warp there.
void copyInChunks(const LoopWalks &found, const Tiles &tiles,
                  const LoopTiles &layout);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_ROWS_CHUNKS_H
