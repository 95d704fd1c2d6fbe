#include "Shields.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

void kjit::backend::shield(Use &operand) {
  auto *phi = dyn_cast<PHINode>(operand.getUser());
  BasicBlock *from = phi ? phi->getIncomingBlock(operand) : nullptr;
  IRBuilder<> builder(phi ? from->getTerminator()
                          : cast<Instruction>(operand.getUser()));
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
  Value *copy = builder.CreateBitCast(builder.CreateTrunc(same, bits),
                                      operand->getType());
  // A block may lead to a phi several times, but with one value.
  if (phi)
    phi->setIncomingValueForBlock(from, copy);
  else
    operand.set(copy);
}
