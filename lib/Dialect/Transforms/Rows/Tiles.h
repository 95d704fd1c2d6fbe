// Where the pieces of rows lie in shared memory.
//
// Each thread has a stretch of it to itself, which is the same for all loops,
// since the warps of a block may be in different ones.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_ROWS_TILES_H
#define KJIT_LIB_DIALECT_TRANSFORMS_ROWS_TILES_H

#include "Walks.h"

namespace kjit::kj {

/// A tile is moved in strips that are a warp wide, and a last one that is a
/// power of two and at least this.
inline constexpr int64_t narrowestStrip = 4;

struct LoopTiles {
  struct Tile {
    /// Within a thread's stretch, in bytes.
    int64_t start;
    int64_t columns;
  };

  /// The rounds between two moves: a power of two, or 0 if there is no room.
  int64_t chunk = 0;
  /// One for each walk.
  llvm::SmallVector<Tile, 2> tiles;
};

struct Tiles {
  /// Takes no more than `room` bytes.
  Tiles(llvm::ArrayRef<LoopWalks> loops, int64_t threads, int64_t room);

  /// Those in the block's whole warps.
  int64_t threads;
  /// The bytes of a thread's stretch.
  int64_t pitch = 0;
  llvm::SmallVector<LoopTiles, 2> ofLoops;
  /// Some loop would take longer chunks if there were room.
  bool isCramped = false;
};

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_ROWS_TILES_H
