// The code with which a whole warp fills and empties its tiles.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_ROWS_MOVES_H
#define KJIT_LIB_DIALECT_TRANSFORMS_ROWS_MOVES_H

#include "../LoopBuilder.h"
#include "Tiles.h"

namespace kjit::kj {

/// What a lane wants moved between its row and its part of a tile.
struct Piece {
  mlir::Value array;
  mlir::Value tile;
  int64_t columns;
  /// From the array's first element to that of column 0, in bytes.
  mlir::Value offset;
  /// The number of columns to fetch, or a bit for each that is to be stored.
  mlir::Value extent;
};

/// All its numbers are `si32`s.
class Mover {
public:
  /// The builder must stand before all uses, where the warp is whole.
  Mover(ScalarBuilder &b, const Tiles &tiles);

  /// A row for each thread.
  mlir::Value makeTile(ScalarBuilder &b, ScalarType element,
                       LoopTiles::Tile tile) const;
  /// The indices of this thread's element in such a tile.
  std::array<mlir::Value, 2> ownElement(ScalarBuilder &b,
                                        mlir::Value column) const;

  /// Every array must have an element. The tiles' other columns get any value.
  void fetch(ScalarBuilder &b, llvm::ArrayRef<Piece> pieces) const;
  void store(LoopBuilder &b, llvm::ArrayRef<Piece> pieces) const;

private:
  struct Strip;
  struct Element;

  llvm::SmallVector<mlir::Value, 2>
  announce(ScalarBuilder &b, llvm::ArrayRef<Piece> pieces) const;
  llvm::SmallVector<Element, 16> elementsOf(ScalarBuilder &b,
                                            const Strip &strip,
                                            mlir::Value part,
                                            int64_t parts) const;

  const Tiles &tiles;
  mlir::Value thread;
  mlir::Value lane;
  mlir::Value firstThread;
};

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_ROWS_MOVES_H
