#ifndef KJIT_LIB_CONVERSION_COMMON_GRIDBARRIER_H
#define KJIT_LIB_CONVERSION_COMMON_GRIDBARRIER_H

#include "Platform.h"

namespace kjit::lowering {

/// The barrier of a whole grid, as three functions that are built from the
/// platform's primitives.
///
/// One thread of each block counts the block as arrived in the launch's word,
/// and waits for the word's top bit to flip. The last thread of a block to end
/// counts the block as gone, so no barrier waits for a thread that has failed
/// or returned. Whoever makes the two counts cover the grid flips the bit.
class GridBarrier {
public:
  GridBarrier(Emitter &e, Platform &platform) : e(e), platform(platform) {}
  /// Adds the functions to the module, if it has a `kj.grid_barrier`.
  void define();

  void sync(ValueRange hidden);
  /// Makes a kernel that can reach a barrier keep the count of its threads.
  void track(kj::FuncOp original, LLVM::LLVMFuncOp kernel);

private:
  LLVM::LLVMFuncOp start(StringRef name);
  void defineEnter();
  void defineSync();
  void defineLeave();

  void when(Value condition, llvm::function_ref<void()> body);
  Value add(Value address, Value amount);
  Value blockWord(int64_t index);
  Value count(kj::Coordinate size);
  void fence();
  /// Adds to the launch's word, and releases the grid if that completes it.
  Value arrive(int64_t amount);

  Emitter &e;
  Platform &platform;
  LLVM::LLVMFuncOp enterFunction;
  LLVM::LLVMFuncOp syncFunction;
  LLVM::LLVMFuncOp leaveFunction;
};

} // namespace kjit::lowering

#endif // KJIT_LIB_CONVERSION_COMMON_GRIDBARRIER_H
