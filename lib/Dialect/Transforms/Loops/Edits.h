// The changes that the transformations of counted loops are made of.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_LOOPS_EDITS_H
#define KJIT_LIB_DIALECT_TRANSFORMS_LOOPS_EDITS_H

#include "kjit/Dialect/Analysis/Loops.h"
#include "kjit/Dialect/IR/ScalarBuilder.h"

#include "mlir/IR/IRMapping.h"

namespace kjit::kj {

/// Those that no other loop within the region holds.
llvm::SmallVector<ForOp> outerLoopsOf(mlir::Region &region);
/// Each after those within it.
llvm::SmallVector<ForOp> allLoopsOf(mlir::Region &region);

/// Whether a copy would mean the same: it holds nothing that threads must reach
/// together, and no buffer of its own.
bool canCopy(ForOp loop);

/// A new block before `next`, which takes `types`. The builder moves there.
mlir::Block *startBlock(ScalarBuilder &b, mlir::Block *next,
                        mlir::TypeRange types = {});
/// An upward loop with an empty entry block, to which the builder moves.
ForOp startLoop(ScalarBuilder &b, mlir::Value start, mlir::Value stop,
                mlir::Value step, Overflow overflow, mlir::ValueRange initial,
                mlir::Block *done);

/// What the counter is in the next round.
mlir::Value advance(ScalarBuilder &b, ForOp loop, mlir::Value counter);

/// A copy for a place where the original might not have run.
mlir::Operation *speculate(ScalarBuilder &b, mlir::Operation *op,
                           mlir::IRMapping &copies);
/// For a block of copies that have kept `exact`, and whose results count only
/// where that holds. A division must have true operands even if its result is
/// not used.
void protectDivisions(mlir::Block &block);
/// Computes an invariant at the builder, which stands before its loop.
mlir::Value computeBefore(ScalarBuilder &b, mlir::Value value,
                          const Invariants &invariants,
                          mlir::IRMapping &copies);

/// Whether a few steps compute it from the loop's counter and what is outside.
bool isComputableInRound(mlir::Value value, ForOp loop);
/// Whether a few steps compute it from the kernel's parameters.
bool isComputableAtEntry(mlir::Value value);
/// Computes such a value at the builder, where it need not be used.
mlir::Value computeAtEntry(ScalarBuilder &b, mlir::Value value,
                           mlir::IRMapping &copies);
void eraseUnusedComputations(FuncOp function);

/// Puts a loop without breaks behind a test that it has a first round. It then
/// ends a block of its own, and has its exit to itself. Gives that test.
CondBranchOp enterOnlyIfRuns(ForOp loop);

/// Ends the builder's block with a jump to a copy of one round, and leaves the
/// builder at the copy's end. Gives what that round carries on. If the loop has
/// breaks, the builder must be in the region of their exits.
llvm::SmallVector<mlir::Value> copyRound(ScalarBuilder &b, ForOp loop,
                                         mlir::Value counter,
                                         mlir::ValueRange carried,
                                         mlir::IRMapping &copies);

/// Replaces each loop with a fixed number of rounds by copies of its body, as
/// long as the region grows by no more than `room`.
void unrollFixedLoops(mlir::Region &region, uint64_t room);

/// Has a loop of so many rounds count them from 0, and marks it to unroll. With
/// `mayEndSooner`, it may also have one round fewer. This erases `loop`.
void countRounds(ForOp loop, int64_t rounds, bool mayEndSooner);

/// Turns it into branches, and erases it.
void flatten(ForOp loop);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_LOOPS_EDITS_H
