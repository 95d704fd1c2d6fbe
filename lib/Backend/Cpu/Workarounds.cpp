// Code that is correct LLVM IR, but comes out wrong on the host.

#include "CpuStages.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

/// With AVX-512, LLVM's scalar `minimumnum` and `maximumnum` give the NaN that
/// they should skip, if it knows that the other operand is a number.
static void expandExtreme(IntrinsicInst &call) {
  IRBuilder<> builder(&call);
  bool isMax = call.getIntrinsicID() == Intrinsic::maximumnum;
  Value *a = call.getArgOperand(0);
  Value *b = call.getArgOperand(1);
  Value *beats =
      isMax ? builder.CreateFCmpOGT(a, b) : builder.CreateFCmpOLT(a, b);
  Value *winner = builder.CreateSelect(beats, a, b);
  winner = builder.CreateSelect(builder.CreateFCmpUNO(b, b), a, winner);
  // Equal numbers differ at most in the sign of a zero.
  Type *bits = builder.getIntNTy(a->getType()->getScalarSizeInBits());
  Value *aBits = builder.CreateBitCast(a, bits);
  Value *bBits = builder.CreateBitCast(b, bits);
  Value *tie = builder.CreateBitCast(isMax ? builder.CreateAnd(aBits, bBits)
                                           : builder.CreateOr(aBits, bBits),
                                     a->getType());
  call.replaceAllUsesWith(
      builder.CreateSelect(builder.CreateFCmpOEQ(a, b), tie, winner));
  call.eraseFromParent();
}

void kjit::backend::avoidHostMiscompiles(Module &module) {
  for (Function &function : module)
    if (is_contained({Intrinsic::minimumnum, Intrinsic::maximumnum},
                     function.getIntrinsicID()) &&
        !function.getReturnType()->isVectorTy())
      for (User *call : make_early_inc_range(function.users()))
        expandExtreme(*cast<IntrinsicInst>(call));
}
