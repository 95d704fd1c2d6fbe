// What the passes that edit the thread mapping share.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_THREADS_PLACES_H
#define KJIT_LIB_DIALECT_TRANSFORMS_THREADS_PLACES_H

#include "kjit/Dialect/Analysis/Threads.h"
#include "kjit/Dialect/IR/ScalarBuilder.h"

namespace kjit::kj {

/// Where a thread of the launch is along one axis, as `si32`s. What is null is
/// as for the real thread.
struct Place {
  /// `block * blockDim + thread`. The kernel's own sums are replaced by it,
  /// since taking it apart would hide that two threads are neighbours.
  mlir::Value inGrid;
  mlir::Value thread;
  mlir::Value block;
  mlir::Value blocks;
  /// `blockDim`
  mlir::Value size;
};

/// That of the thread at `inGrid`, among so many blocks of that size.
Place placeAt(ScalarBuilder &b, mlir::Value inGrid, mlir::Value size,
              mlir::Value blocks);

/// A constant, if the facts tell it.
mlir::Value blockSize(ScalarBuilder &b, unsigned axis);
/// `value * scale + rest`, which must fit.
mlir::Value scaleAndAdd(ScalarBuilder &b, mlir::Value value, mlir::Value scale,
                        mlir::Value rest);
mlir::Value realPlaceInGrid(ScalarBuilder &b, unsigned axis);
/// The real thread's number in its block, by which warps are formed.
mlir::Value realThreadInBlock(ScalarBuilder &b);

/// An `si32` that is right modulo 2^32, as an offset in a small array need be.
/// `copyOf` gives what stands for a symbol's number or array at the builder.
mlir::Value emitFormula(ScalarBuilder &b, const Polynomial &formula,
                        const Formulas &formulas,
                        llvm::function_ref<mlir::Value(mlir::Value)> copyOf);

/// The values in a function or a loop that tell its thread's place along one
/// axis. The grid must be small.
class PlaceReads {
public:
  PlaceReads(mlir::Operation *scope, unsigned axis);

  bool seesBlockBorders() const { return inGrid.seesBlockBorders(); }
  /// What `value` is for a thread at `place`, or null if it is none of them.
  mlir::Value valueAt(ScalarBuilder &b, mlir::Value value,
                      const Place &place) const;
  /// Makes the code as it was found run as if at `place`.
  void replace(const Place &place) const;

private:
  unsigned axis;
  GridPlaces inGrid;
  llvm::SmallVector<PositionOp> positions;
};

/// Likewise along all three axes.
class AllPlaceReads {
public:
  explicit AllPlaceReads(mlir::Operation *scope)
      : reads{{{scope, 0}, {scope, 1}, {scope, 2}}} {}

  void replace(const std::array<Place, 3> &places) const {
    for (auto [read, place] : llvm::zip(reads, places))
      read.replace(place);
  }

private:
  std::array<PlaceReads, 3> reads;
};

/// Makes the kernel's `launchPlaceOf`.
mlir::Value addLaunchPlace(ScalarBuilder &b);
/// Has errors name the thread at these places, of which it reads `inGrid` and
/// `size`.
void storeLaunchPlace(ScalarBuilder &b, mlir::Value launchPlace,
                      const std::array<Place, 3> &places);
/// If the kernel can fail, has it start by noting its thread's place for the
/// errors to name. That is then replaced like any other read of it.
void keepPlaceForErrors(FuncOp kernel);

/// Whether all that a mapping may add would fit the parameters of any GPU.
bool hasRoomForMapping(FuncOp kernel);
/// Adds an `si32` after the kernel's own parameters.
mlir::Value addParameter(FuncOp kernel);

/// Makes the kernel's code the body of a loop that goes up by one, and whose
/// bounds are yet to be set. The body's entry block only jumps to that code.
ForOp repeatKernel(FuncOp kernel);

/// Whether every operation is impersonal, and every loop counted. With
/// `mayFail`, it may also check indices, and raise errors outside its loops.
bool isPlain(FuncOp kernel, bool mayFail = false);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_THREADS_PLACES_H
