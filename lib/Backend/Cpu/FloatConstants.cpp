// For each float constant, LLVM searches all that the function's pool already
// holds. So a function with very many reads them from globals instead.

#include "CpuStages.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

static void readFrom(GlobalVariable *global, Use &operand) {
  auto *phi = dyn_cast<PHINode>(operand.getUser());
  BasicBlock *from = phi ? phi->getIncomingBlock(operand) : nullptr;
  IRBuilder<> builder(phi ? from->getTerminator()
                          : cast<Instruction>(operand.getUser()));
  Value *loaded = builder.CreateLoad(operand->getType(), global);
  // A block may lead to a phi several times, but with one value.
  if (phi)
    phi->setIncomingValueForBlock(from, loaded);
  else
    operand.set(loaded);
}

void kjit::backend::moveFloatsToGlobals(Module &module) {
  constexpr size_t manyConstants = 1024;
  for (Function &function : module) {
    MapVector<ConstantFP *, SmallVector<Use *, 1>> uses;
    for (Instruction &op : instructions(function))
      for (Use &operand : op.operands())
        if (auto *number = dyn_cast<ConstantFP>(operand))
          uses[number].push_back(&operand);
    if (uses.size() <= manyConstants)
      continue;
    for (auto &[number, operands] : uses) {
      auto *global =
          new GlobalVariable(module, number->getType(), /*isConstant=*/true,
                             GlobalValue::PrivateLinkage, number, "kjit$float");
      for (Use *operand : operands)
        readFrom(global, *operand);
    }
  }
}
