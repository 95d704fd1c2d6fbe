#include "Shields.h"

#include "kjit/Support/Text.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

std::string kjit::backend::shieldInPtx(bool isWide,
                                       std::string_view instruction) {
  auto identity = [](std::string_view to, std::string_view from) {
    return concat("prmt.b32 ", to, ", ", from, ", 0, 0x3210;");
  };
  std::string first =
      instruction.empty() ? "" : concat(instruction, " $0, $1; ");
  std::string_view source = instruction.empty() ? "$1" : "$0";
  if (!isWide)
    return first + identity("$0", source);
  return concat("{ .reg .b32 low, high; ", first, "mov.b64 {low, high}, ",
                source, "; ", identity("high", "high"),
                " mov.b64 $0, {low, high}; }");
}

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
                     shieldInPtx(isWide), isWide ? "=l,l" : "=r,r",
                     /*hasSideEffects=*/false),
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
