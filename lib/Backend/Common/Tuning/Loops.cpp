#include "Loops.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

using namespace llvm;
using namespace kjit;

bool backend::canCopy(const Loop &loop) {
  for (BasicBlock *block : loop.blocks())
    for (Instruction &op : *block)
      if (auto *call = dyn_cast<CallBase>(&op); call && call->isConvergent())
        return false;
  return loop.isLoopSimplifyForm() && loop.isSafeToClone();
}

unsigned backend::sizeOf(const Loop &loop) {
  unsigned size = 0;
  for (BasicBlock *block : loop.blocks())
    size += block->size();
  return size;
}

SmallVector<BasicBlock *> backend::copyBlocks(const Loop &loop,
                                              ValueToValueMapTy &copies) {
  SmallVector<BasicBlock *> blocks;
  for (BasicBlock *block : loop.blocks()) {
    blocks.push_back(CloneBasicBlock(block, copies, "", block->getParent()));
    blocks.back()->moveBefore(loop.getHeader());
    copies[block] = blocks.back();
  }
  remapInstructionsInBlocks(blocks, copies);
  return blocks;
}

Value *backend::copyOf(Value *value, ValueToValueMapTy &copies) {
  Value *copy = copies.lookup(value);
  return copy ? copy : value;
}

void backend::joinExits(const Loop &loop, BasicBlock *exiting,
                        ValueToValueMapTy &copies) {
  for (BasicBlock *exit : successors(exiting))
    if (!loop.contains(exit))
      for (PHINode &join : exit->phis())
        join.addIncoming(copyOf(join.getIncomingValueForBlock(exiting), copies),
                         cast<BasicBlock>(copies[exiting]));
}

bool backend::unrollWhole(Loop &loop, unsigned trips,
                          FunctionAnalysisManager &analyses) {
  Function &function = *loop.getHeader()->getParent();
  UnrollLoopOptions options{};
  options.Count = trips;
  OptimizationRemarkEmitter remarks(&function);
  return UnrollLoop(&loop, options, &analyses.getResult<LoopAnalysis>(function),
                    &analyses.getResult<ScalarEvolutionAnalysis>(function),
                    &analyses.getResult<DominatorTreeAnalysis>(function),
                    &analyses.getResult<AssumptionAnalysis>(function),
                    &analyses.getResult<TargetIRAnalysis>(function), &remarks,
                    /*PreserveLCSSA=*/true) != LoopUnrollResult::Unmodified;
}

void backend::markLoop(BasicBlock *latch, ArrayRef<StringRef> marks) {
  LLVMContext &context = latch->getContext();
  SmallVector<Metadata *> items{nullptr};
  for (StringRef mark : marks)
    items.push_back(MDNode::get(context, MDString::get(context, mark)));
  MDNode *identity = MDNode::getDistinct(context, items);
  identity->replaceOperandWith(0, identity);
  latch->getTerminator()->setMetadata(LLVMContext::MD_loop, identity);
}
