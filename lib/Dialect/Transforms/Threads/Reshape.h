// Runs a launch's threads in blocks of kjit's own shape.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_THREADS_RESHAPE_H
#define KJIT_LIB_DIALECT_TRANSFORMS_THREADS_RESHAPE_H

#include "Places.h"

namespace kjit::kj {

/// Whether the launch's facts and the kernel's own limits allow it.
bool mayReshape(FuncOp kernel);

/// The launch's axes that have several threads.
llvm::SmallVector<unsigned, 3> axesInUse(const LaunchFacts &facts);
/// `first`, and then the other axes.
std::array<uint8_t, 3> completeOrder(llvm::ArrayRef<unsigned> first);

/// One kernel's change to the `block`, `order` and `tile` of a mapping.
class Reshaping {
public:
  /// Gives the kernel the launch's sizes as parameters, and reads the real
  /// thread's position at the builder.
  Reshaping(ScalarBuilder &b, FuncOp kernel, const ThreadMapping &shape);

  /// One of the launch's threads.
  struct Thread {
    /// Along each of the launch's axes.
    std::array<Place, 3> places;
    /// A real thread may also stand for none.
    mlir::Value isInLaunch;
  };
  /// `members` count within the tile along each real axis; a null one is 0.
  /// The members of one real thread are a block's size apart.
  Thread threadAt(ScalarBuilder &b,
                  std::array<mlir::Value, 3> members = {}) const;

  /// The real thread's `threadIdx`.
  mlir::Value realThread(unsigned axis) const { return threads[axis]; }

  /// Records the mapping, and states the facts of the real launch in the place
  /// of the old ones. All the old reads of a position must be replaced by then.
  void finish();

private:
  FuncOp kernel;
  ThreadMapping shape;
  LaunchFacts facts;
  /// Along the launch's axes.
  std::array<mlir::Value, 3> launchedGrid;
  std::array<mlir::Value, 3> launchedBlock;
  /// Along the real axes: `threadIdx`, and the place of the first member.
  std::array<mlir::Value, 3> threads;
  std::array<mlir::Value, 3> firsts;
};

/// Gives a kernel that has no tile the `block` and `order` of `shape`.
void reshape(FuncOp kernel, const ThreadMapping &shape);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_THREADS_RESHAPE_H
