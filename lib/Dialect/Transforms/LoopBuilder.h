#ifndef KJIT_LIB_DIALECT_TRANSFORMS_LOOPBUILDER_H
#define KJIT_LIB_DIALECT_TRANSFORMS_LOOPBUILDER_H

#include "kjit/Dialect/IR/ScalarBuilder.h"

namespace kjit::kj {

/// Builds loops and branches in the place of one operation.
class LoopBuilder : public ScalarBuilder {
public:
  using Values = llvm::SmallVector<mlir::Value>;
  /// Takes the indices followed by the carried values, and returns the next
  /// carried values.
  using Body = llvm::function_ref<Values(mlir::ValueRange)>;
  /// Leaves a loop unless its argument holds.
  using Test = llvm::function_ref<void(mlir::Value)>;

  using ScalarBuilder::ScalarBuilder;

  /// Runs `body` at each index of `shape`, in C order. Each loop's header takes
  /// its counter first, and compares it with the extent.
  Values loopOver(mlir::ValueRange shape, mlir::ValueRange carried, Body body,
                  mlir::ValueRange outerIndices = {});

  /// Runs `body` until one of its tests fails, and returns the values that were
  /// carried into that turn.
  Values loopWhile(mlir::ValueRange carried,
                   llvm::function_ref<Values(mlir::ValueRange, Test)> body);

  /// Returns the values of the side that is taken.
  Values choose(mlir::Value condition, llvm::function_ref<Values()> ifTrue,
                llvm::function_ref<Values()> ifFalse);
  void branchOn(mlir::Value condition, llvm::function_ref<void()> ifTrue,
                llvm::function_ref<void()> ifFalse);

  /// `elementAt` gives a value, and perhaps whether to store it.
  void fill(mlir::Value array, mlir::ValueRange shape, Body elementAt);
};

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_LOOPBUILDER_H
