// ptxas 13.0 makes a choice by overwriting one of its operands, if that is not
// read afterwards. It then pairs instructions on 16-bit floats, and may move an
// earlier one that does read the operand past the choice. So a choice gets a
// copy of any such operand.

#include "Shields.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

static bool mayBePaired(const User *user) {
  return isa<BinaryOperator, UnaryOperator, FCmpInst, IntrinsicInst, FPExtInst>(
      user);
}

void kjit::backend::shieldChosenHalves(Function &function) {
  for (Instruction &op : instructions(function)) {
    if (!isa<SelectInst, PHINode>(op) || !op.getType()->is16bitFPTy())
      continue;
    for (Use &operand : op.operands())
      if (operand->getType() == op.getType() && !isa<Constant>(operand) &&
          any_of(operand->users(), mayBePaired))
        shield(operand);
  }
}
