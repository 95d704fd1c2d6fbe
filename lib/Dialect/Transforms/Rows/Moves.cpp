// In one step the lanes take neighbouring columns of a strip: those of one row,
// or of several if the strip is narrow. So a strip takes as many steps as it
// has columns. Each lane learns where a row's piece is from a note that its
// owner has left in shared memory.

#include "Moves.h"

#include "../Loops/Edits.h"
#include "../Threads/Places.h"
#include "../Threads/SharedRoom.h"
#include "../Threads/WholeWarp.h"
#include "Words.h"
#include "kjit/Support/Text.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;
using namespace kjit::kj::words;
using enum BinaryKind;

/// The registers that a lane's loads in flight take: what keeps memory busy,
/// and what still leaves room for enough warps.
static constexpr int64_t enoughInFlight = 16;
static constexpr int64_t mostInFlight = 40;

struct Mover::Strip {
  const Piece *piece;
  Value notes;
  int64_t first;
  int64_t columns;
};

/// What a lane moves in one step.
struct Mover::Element {
  const Piece *piece;
  Value column;
  std::array<Value, 2> inTile;
  /// The owner's note.
  Value start;
  Value extent;
};

static ScalarType elementOf(Value array) {
  return scalarTypeOf(cast<ArrayType>(array.getType()).getElementType());
}

/// A note counts in these, so that one instruction makes an address of it.
static int64_t unitOf(const Piece &piece) {
  return elementOf(piece.array).part().bytes;
}

static Value viewAt(ScalarBuilder &b, const Piece &piece, Value start,
                    Value column) {
  Value units =
      with(b, Mul, column, elementOf(piece.array).bytes / unitOf(piece), true);
  units = b.cast(b.binary(Add, start, units), dtype::int64);
  return ReinterpretOp::create(
      b, cast<ArrayType>(piece.array.getType()).view(0, Layout::C), piece.array,
      with(b, Mul, units, unitOf(piece), /*exact=*/true), ValueRange());
}

/// A loop that stays one, since the assembler's time goes with the code's size.
static void repeat(ScalarBuilder &b, int64_t times,
                   function_ref<void(Value)> emit) {
  Block *before = b.getInsertionBlock();
  Block *done =
      b.createBlock(before->getParent(), std::next(before->getIterator()));
  b.setInsertionPointToEnd(before);
  std::array bounds{word(b, 0), word(b, times), word(b, 1)};
  ForOp loop =
      startLoop(b, bounds[0], bounds[1], bounds[2], Overflow::never, {}, done);
  loop.setUnroll(times > 1 ? Unrolling::never : Unrolling::fully);
  emit(loop.getCounter());
  ContinueOp::create(b, ValueRange());
  b.setInsertionPointToEnd(done);
}

Mover::Mover(ScalarBuilder &b, const Tiles &tiles)
    : tiles(tiles), thread(realThreadInBlock(b)),
      lane(with(b, And, thread, lanes - 1)),
      firstThread(with(b, And, thread, -lanes)) {}

Value Mover::makeTile(ScalarBuilder &b, ScalarType element,
                      LoopTiles::Tile tile) const {
  Value bytes =
      addSharedArray(b, "rows", dtype::uint8, {tiles.threads, tiles.pitch});
  auto type =
      ArrayType::get(b.getContext(), toMLIRType(b.getContext(), element), 2,
                     Layout::Strided, AddressSpace::Shared, /*owned=*/false);
  std::array geometry{b.index(tiles.threads), b.index(tile.columns),
                      b.index(tiles.pitch), b.index(element.bytes)};
  return ReinterpretOp::create(b, type, bytes, b.index(tile.start), geometry);
}

std::array<Value, 2> Mover::ownElement(ScalarBuilder &b, Value column) const {
  return {b.cast(thread, dtype::int64), b.cast(column, dtype::int64)};
}

SmallVector<Value, 2> Mover::announce(ScalarBuilder &b,
                                      ArrayRef<Piece> pieces) const {
  SmallVector<Value, 2> all;
  for (const Piece &piece : pieces) {
    Value notes = addSharedArray(b, concat("row_notes", all.size()),
                                 dtype::int32, {tiles.threads, 2});
    Value start = with(b, Shr, piece.offset, llvm::Log2_64(unitOf(piece)));
    StoreOp::create(b, start, notes, ownElement(b, word(b, 0)));
    StoreOp::create(b, piece.extent, notes, ownElement(b, word(b, 1)));
    all.push_back(notes);
  }
  inWholeWarp(SyncWarpOp::create(b, allLanes(b)));
  return all;
}

SmallVector<Mover::Element, 16> Mover::elementsOf(ScalarBuilder &b,
                                                  const Strip &strip,
                                                  Value part,
                                                  int64_t parts) const {
  Value column = with(b, And, lane, strip.columns - 1);
  column = with(b, Add, column, strip.first, /*exact=*/true);
  Value top = with(b, Shr, lane, llvm::Log2_64(strip.columns));
  top = b.binary(Add, top, firstThread, /*exact=*/true);
  top = scaleAndAdd(b, part, word(b, lanes / parts), top);
  Value wideColumn = b.cast(column, dtype::int64);
  std::array fields{b.index(0), b.index(1)};

  SmallVector<Element, 16> elements;
  for (int64_t down = 0; down < lanes / parts; down += lanes / strip.columns) {
    Value row = b.cast(with(b, Add, top, down, /*exact=*/true), dtype::int64);
    auto note = [&](Value field) -> Value {
      return LoadOp::create(b, strip.notes, ValueRange{row, field});
    };
    elements.push_back({strip.piece,
                        column,
                        {row, wideColumn},
                        note(fields[0]),
                        note(fields[1])});
  }
  return elements;
}

void Mover::fetch(ScalarBuilder &b, ArrayRef<Piece> pieces) const {
  // A lane past a piece's end takes its last element again, or the array's
  // first, which needs no branch.
  SmallVector<Piece, 2> clamped(pieces);
  for (Piece &piece : clamped) {
    Value isEmpty = is(b, piece.extent, Comparison::Eq, 0);
    piece.offset = b.select(isEmpty, word(b, 0), piece.offset);
    piece.extent = with(b, Max, with(b, Sub, piece.extent, 1), 0);
  }
  SmallVector<Strip> strips;
  int64_t registers = 0;
  for (auto [piece, notes] : llvm::zip(pieces, announce(b, clamped))) {
    for (int64_t first = 0; first < piece.columns; first += lanes)
      strips.push_back(
          {&piece, notes, first, std::min(piece.columns - first, lanes)});
    registers += piece.columns * llvm::divideCeil(elementOf(piece.array).bytes,
                                                  sizeof(uint32_t));
  }
  int64_t parts = registers <= enoughInFlight     ? 1
                  : registers <= 2 * mostInFlight ? 2
                                                  : narrowestStrip;
  repeat(b, parts, [&](Value part) {
    SmallVector<std::pair<Element, Value>> loaded;
    for (const Strip &strip : strips)
      for (const Element &element : elementsOf(b, strip, part, parts)) {
        Value view = viewAt(b, *strip.piece, element.start,
                            b.binary(Min, element.column, element.extent));
        loaded.emplace_back(element, LoadOp::create(b, view, ValueRange()));
      }
    for (auto [element, value] : loaded)
      StoreOp::create(b, value, element.piece->tile, element.inTile);
  });
  inWholeWarp(SyncWarpOp::create(b, allLanes(b)));
}

void Mover::store(LoopBuilder &b, ArrayRef<Piece> pieces) const {
  for (auto [piece, notes] : llvm::zip(pieces, announce(b, pieces))) {
    Strip strip{&piece, notes, 0, piece.columns};
    // Nothing waits for a store, so a few steps at a time are enough.
    int64_t parts = strip.columns / narrowestStrip;
    repeat(b, parts, [&](Value part) {
      SmallVector<std::pair<Element, Value>> loaded;
      for (const Element &element : elementsOf(b, strip, part, parts))
        loaded.emplace_back(
            element, LoadOp::create(b, strip.piece->tile, element.inTile));
      for (auto [element, value] : loaded) {
        Value bit = b.binary(Shl, word(b, 1), element.column);
        Value isStored =
            is(b, b.binary(And, element.extent, bit), Comparison::Ne, 0);
        auto write = [&] {
          Value view = viewAt(b, *strip.piece, element.start, element.column);
          StoreOp::create(b, value, view, ValueRange());
        };
        b.branchOn(isStored, write, [] {});
      }
    });
  }
  inWholeWarp(SyncWarpOp::create(b, allLanes(b)));
}
