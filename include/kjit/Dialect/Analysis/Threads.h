// What a thread can tell of the way in which it is run.

#ifndef KJIT_DIALECT_ANALYSIS_THREADS_H
#define KJIT_DIALECT_ANALYSIS_THREADS_H

#include "kjit/Dialect/Analysis/Formulas.h"
#include "kjit/Dialect/Analysis/Origins.h"

#include "llvm/ADT/MapVector.h"

namespace kjit::kj {

/// A barrier or an operation of a warp. Threads must reach one and the same, so
/// it is never copied.
bool isCollective(mlir::Operation *op);

/// Whether it knows which threads share a warp or a block, positions aside.
bool seesNeighbours(mlir::Operation *op);

/// Whether it does the same whichever real thread runs it, and whenever.
bool isImpersonal(mlir::Operation *op);

/// The module's one function, if that is a kernel; or else null.
FuncOp onlyKernelOf(mlir::ModuleOp module);

/// The module's one public function, if that is a kernel; or else null.
FuncOp kernelAmong(mlir::ModuleOp module);

/// An operation for which it matters which threads share a block, or which may
/// wait for one that has not started. Without one, any real thread may stand
/// for any one of the launch.
mlir::Operation *findBondToBlock(mlir::ModuleOp module, const Origins &origins);

/// Marks a `kj.local` of 2 by 3 `si32`s, from which a kernel's errors take
/// their thread: its place in the grid, and then the size of a block.
inline constexpr llvm::StringLiteral launchPlaceAttribute = "kj.launch_place";
/// That array, or null.
mlir::Value launchPlaceOf(FuncOp function);

/// The integers that are a thread's place in the grid along one axis, plus a
/// small constant. Most kernels know no more of their position.
class GridPlaces {
public:
  /// Those within `scope`, which is a function or a loop.
  GridPlaces(mlir::Operation *scope, unsigned axis);

  /// With each one's constant.
  const llvm::MapVector<mlir::Value, int64_t> &all() const { return places; }
  /// Whether anything else comes of `threadIdx` or `blockIdx` along the axis.
  bool seesBlockBorders() const;

private:
  llvm::MapVector<mlir::Value, int64_t> places;
  llvm::SmallVector<mlir::Value> reads;
};

} // namespace kjit::kj

#endif // KJIT_DIALECT_ANALYSIS_THREADS_H
