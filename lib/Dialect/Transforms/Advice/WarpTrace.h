// Follows one warp of a launch through its kernel, and notes what it touches.
//
// The copies of code that passes leave for edges and partial warps need no
// mark, since a warp from the middle of the launch does not reach them. A
// branch on the data is taken both ways, and a long loop is sampled.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_ADVICE_WARPTRACE_H
#define KJIT_LIB_DIALECT_TRANSFORMS_ADVICE_WARPTRACE_H

#include "WarpValues.h"

namespace kjit::kj {

/// One load, store or atomic of the warp.
struct Touch {
  /// Fewer lanes are an edge or a leader, whose pattern does not matter.
  static constexpr int fewLanes = 8;

  bool isGlobal() const { return memory >= memory::captured; }
  /// In ascending order, each once, in units of so many bytes.
  llvm::SmallVector<int64_t, warpLanes> units(int64_t unitBytes = 1) const;

  mlir::Operation *op;
  /// As in `WarpValue`.
  int64_t memory;
  Certainty certainty;
  LaneMask lanes;
  Lanes addresses;
  /// Of an element.
  int64_t bytes;
  /// How many such touches it stands for.
  double times;
};

struct WarpTrace {
  /// Of global and shared memory. Those of `memory::other` are kjit's own
  /// staging, or go to unknown places, and count only as work.
  std::vector<Touch> touches;
  /// False if even short loops had to be sampled.
  bool isThorough = true;
};

/// Of a warp that has a usual share of the work. With `along`, its lanes are
/// instead neighbours in the grid along that axis.
WarpTrace traceTypicalWarp(FuncOp kernel, const LaunchSketch &sketch,
                           std::optional<unsigned> along = {});

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_ADVICE_WARPTRACE_H
