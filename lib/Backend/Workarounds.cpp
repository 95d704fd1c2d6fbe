// Code that is correct LLVM IR, but comes out wrong on a GPU.

#include "Stages.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

/// LLVM 22 turns `count < 64 ? x << count : 0` into PTX's clamping shift, which
/// sees only the count's low 32 bits. A mask hides the pattern, and changes
/// nothing where the shift is defined.
static void maskGuardedShift(Instruction &shift) {
  Value *count = nullptr;
  if (!match(&shift, m_LogicalShift(m_Value(), m_Value(count))) ||
      isa<Constant>(count) || none_of(shift.users(), IsaPred<SelectInst>))
    return;
  unsigned bits = shift.getType()->getScalarSizeInBits();
  if (isPowerOf2_32(bits))
    shift.setOperand(1, IRBuilder<>(&shift).CreateAnd(count, bits - 1));
}

/// ptxas 13.0 lets `neg.s16` and `abs.s16` of -32768 give 32768 to an extension
/// that follows. They wrap if done in 32 bits, and assembly keeps LLVM from
/// narrowing them again.
static void widenNegation(Instruction &negation) {
  Value *operand = nullptr;
  bool isAbs = match(&negation, m_Intrinsic<Intrinsic::abs>(m_Value(operand)));
  if (!negation.getType()->isIntegerTy(16) ||
      !(isAbs || match(&negation, m_Neg(m_Value(operand)))))
    return;
  IRBuilder<> builder(&negation);
  Type *word = builder.getInt32Ty();
  CallInst *wide = builder.CreateCall(
      InlineAsm::get(FunctionType::get(word, word, false),
                     isAbs ? "abs.s32 $0, $1;" : "neg.s32 $0, $1;", "=r,r",
                     /*hasSideEffects=*/false),
      builder.CreateSExt(operand, word));
  wide->setDoesNotAccessMemory();
  negation.replaceAllUsesWith(builder.CreateTrunc(wide, negation.getType()));
  negation.eraseFromParent();
}

void kjit::backend::avoidGpuMiscompiles(Module &module) {
  for (Function &function : module) {
    for (Instruction &instruction :
         make_early_inc_range(instructions(function))) {
      maskGuardedShift(instruction);
      widenNegation(instruction);
    }
  }
}
