// Lets the CPU device stop a kernel that runs on and on.

#include "CpuStages.h"
#include "kjit/Runtime/Cpu.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

/// The heap must be whole wherever a thread is stopped.
static bool isOfRuntime(const Function &function) {
  return function.getName().starts_with("NRT_") ||
         function.getName().contains("4kjit7runtime");
}

/// The entry, and the head of each loop but the innermost short ones.
static SmallSetVector<BasicBlock *, 8> findPlaces(Function &function,
                                                  TargetLibraryInfo &library) {
  constexpr unsigned longestShortLoop = 4096;
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> backEdges;
  FindFunctionBackedges(function, backEdges);
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  AssumptionCache assumptions(function);
  ScalarEvolution evolution(function, library, assumptions, dominators, loops);

  SmallSetVector<BasicBlock *, 8> places;
  places.insert(&function.getEntryBlock());
  for (auto [latch, head] : backEdges) {
    Loop *loop = loops.getLoopFor(head);
    bool isSimple = loop && loop->getHeader() == head && loop->isInnermost() &&
                    loop->getNumBackEdges() == 1;
    unsigned rounds =
        isSimple ? evolution.getSmallConstantMaxTripCount(loop) : 0;
    if (rounds == 0 || rounds > longestShortLoop)
      places.insert(const_cast<BasicBlock *>(head));
  }
  return places;
}

/// It keeps the caller's registers, so that no loop spills for its sake.
static Function *defineAttend(Module &module) {
  auto *type = FunctionType::get(Type::getVoidTy(module.getContext()), false);
  Function *attend = Function::Create(type, GlobalValue::InternalLinkage,
                                      "kjit$attend", module);
  attend->setCallingConv(CallingConv::PreserveAll);
  attend->setDoesNotThrow();
  IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", attend));
  builder.CreateCall(module.getOrInsertFunction("kjitCpuAttend", type));
  builder.CreateRetVoid();
  return attend;
}

void kjit::backend::addAttentionPolls(Module &module) {
  constexpr Align cacheLine = Align::Constant<64>();
  Type *word = Type::getInt32Ty(module.getContext());
  auto *attention = new GlobalVariable(
      module, word, /*isConstant=*/false, GlobalValue::ExternalLinkage,
      Constant::getNullValue(word), runtime::attentionSymbol);
  attention->setDSOLocal(true);
  attention->setAlignment(cacheLine);
  Function *attend = defineAttend(module);
  MDNode *seldom = MDBuilder(module.getContext()).createUnlikelyBranchWeights();
  TargetLibraryInfoImpl known(module.getTargetTriple());
  TargetLibraryInfo library(known);

  for (Function &function : module) {
    if (function.isDeclaration() || isOfRuntime(function) ||
        &function == attend)
      continue;
    for (BasicBlock *block : findPlaces(function, library)) {
      // All the fixed allocations must stay in the entry.
      Instruction *place = block->isEntryBlock() ? block->getTerminator()
                                                 : &*block->getFirstNonPHIIt();
      if (block->isEntryBlock())
        for (Instruction &op : reverse(*block)) {
          if (isa<AllocaInst>(op))
            break;
          place = &op;
        }
      IRBuilder<> builder(place);
      Value *isWanted = builder.CreateIsNotNull(
          builder.CreateLoad(word, attention, /*isVolatile=*/true));
      builder.SetInsertPoint(SplitBlockAndInsertIfThen(
          isWanted, place, /*Unreachable=*/false, seldom));
      builder.CreateCall(attend)->setCallingConv(CallingConv::PreserveAll);
    }
  }
}
