#ifndef KJIT_LIB_DIALECT_TRANSFORMS_TILES_MEMBERLOOP_H
#define KJIT_LIB_DIALECT_TRANSFORMS_TILES_MEMBERLOOP_H

#include "../Threads/Reshape.h"
#include "Members.h"

namespace kjit::kj {

/// The blocks that `first` leads to, but not by way of `avoided`, each after
/// those that dominate it.
llvm::SmallVector<mlir::Block *>
reachedFrom(mlir::Block *first, llvm::ArrayRef<mlir::Block *> avoided = {});

/// A loop over the members, in which each runs a part of the kernel.
class MemberLoop {
public:
  /// Ends the builder's block with the loop, and leaves the builder in its
  /// body.
  MemberLoop(ScalarBuilder &b, const TilePlan &plan, const Reshaping &reshaping,
             mlir::Block *done);

  /// Leaves the builder in a block that runs only if the condition holds.
  void require(mlir::Value condition, mlir::Block *otherwise = nullptr);

  /// Ends the builder's block with a jump to a copy of the code from `first`
  /// on. A branch that leads to an avoided block takes its other way. At a loop
  /// that does, the member stops, once `onLoop` has written what it does there.
  void copyFrom(mlir::Block *first, mlir::ValueRange values,
                mlir::IRMapping &copies,
                llvm::ArrayRef<mlir::Block *> avoided = {},
                llvm::function_ref<void()> onLoop = {});

  /// For when what the copy does not use is gone.
  void unrollIfShort();

  Member member;
  Reshaping::Thread thread;

private:
  void copy(mlir::Operation *op, mlir::IRMapping &copies);
  template <typename ErrorOp>
  void fail(ErrorOp error, const mlir::IRMapping &copies);

  ScalarBuilder &b;
  int64_t count;
  ForOp loop;
  mlir::Block *next;
};

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_TILES_MEMBERLOOP_H
