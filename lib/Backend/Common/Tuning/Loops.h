// What the transformations of loops share.

#ifndef KJIT_LIB_BACKEND_COMMON_TUNING_LOOPS_H
#define KJIT_LIB_BACKEND_COMMON_TUNING_LOOPS_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace kjit::backend {

/// Whether it is in simplified form, and holds nothing that threads must reach
/// together.
bool canCopy(const llvm::Loop &loop);

/// The number of its instructions.
unsigned sizeOf(const llvm::Loop &loop);

/// Copies the blocks of a loop. The copies still name the original's blocks and
/// values wherever `copies` has nothing else for them.
llvm::SmallVector<llvm::BasicBlock *>
copyBlocks(const llvm::Loop &loop, llvm::ValueToValueMapTy &copies);

/// Lets the blocks after a loop in LCSSA form be reached from the copy of
/// `exiting` too.
void joinExits(const llvm::Loop &loop, llvm::BasicBlock *exiting,
               llvm::ValueToValueMapTy &copies);

/// The copy of a value, or itself if it has none.
llvm::Value *copyOf(llvm::Value *value, llvm::ValueToValueMapTy &copies);

/// Replaces a loop that runs at most `trips` times by that many copies.
bool unrollWhole(llvm::Loop &loop, unsigned trips,
                 llvm::FunctionAnalysisManager &analyses);

constexpr llvm::StringLiteral unrollFully = "llvm.loop.unroll.full";
constexpr llvm::StringLiteral neverUnroll = "llvm.loop.unroll.disable";
/// Only the threads near an array's edges run it.
constexpr llvm::StringLiteral edgeLoop = "kjit.loop.edge";

/// Gives those marks to the loop that `latch` closes.
void markLoop(llvm::BasicBlock *latch, llvm::ArrayRef<llvm::StringRef> marks);

} // namespace kjit::backend

#endif // KJIT_LIB_BACKEND_COMMON_TUNING_LOOPS_H
