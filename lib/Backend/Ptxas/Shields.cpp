#include "Shields.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

void kjit::backend::shield(Use &operand) {
  IRBuilder<> builder(cast<Instruction>(operand.getUser()));
  Type *bits = builder.getIntNTy(operand->getType()->getScalarSizeInBits());
  bool isWide = bits->isIntegerTy(64);
  Type *whole = isWide ? bits : builder.getInt32Ty();
  CallInst *same = builder.CreateCall(
      InlineAsm::get(FunctionType::get(whole, whole, false),
                     isWide ? "{ .reg .b32 low, high; mov.b64 {low, high}, $1; "
                              "prmt.b32 high, high, 0, 0x3210; "
                              "mov.b64 $0, {low, high}; }"
                            : "prmt.b32 $0, $1, 0, 0x3210;",
                     isWide ? "=l,l" : "=r,r", /*hasSideEffects=*/false),
      builder.CreateSExt(builder.CreateBitCast(operand, bits), whole));
  same->setDoesNotAccessMemory();
  operand.set(builder.CreateBitCast(builder.CreateTrunc(same, bits),
                                    operand->getType()));
}
