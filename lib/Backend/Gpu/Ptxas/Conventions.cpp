// ptxas makes up a calling convention for each private function, unless its
// address is taken.

#include "Conventions.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

using Callees = SmallSetVector<Constant *, 4>;

/// ptxas 11.8 to 13.0 can crash on those.
static void addRecursive(Module &module, Callees &pinned) {
  CallGraph calls(module);
  for (auto cycle = scc_begin(&calls); !cycle.isAtEnd(); ++cycle)
    for (CallGraphNode *node : *cycle)
      if (cycle.hasCycle() && node->getFunction())
        pinned.insert(node->getFunction());
}

static Function *definedCallee(Instruction &instruction) {
  auto *call = dyn_cast<CallInst>(&instruction);
  Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee && !callee->isDeclaration() ? callee : nullptr;
}

/// The blocks that follow a loop until all its exits have met. Some lanes of a
/// warp may run them while the others are still in the loop.
static SetVector<BasicBlock *> waysOutOf(const Loop &loop,
                                         const PostDominatorTree &after) {
  SmallVector<BasicBlock *> exits;
  loop.getUniqueExitBlocks(exits);
  BasicBlock *meeting = exits.empty() ? nullptr : exits.front();
  for (BasicBlock *exit : exits)
    if (meeting)
      meeting = after.findNearestCommonDominator(meeting, exit);
  SetVector<BasicBlock *> ways(llvm::from_range, exits);
  ways.remove(meeting);
  for (size_t next = 0; next < ways.size(); ++next)
    for (BasicBlock *successor : successors(ways[next]))
      if (successor != meeting && !loop.contains(successor))
        ways.insert(successor);
  return ways;
}

/// ptxas 13.0 may keep an argument of the kernel through a loop in a uniform
/// register, which the warp shares, although a function that is called on the
/// way out overwrites it. The lanes that go on then use a wrong address.
static void addCalledOnWaysOut(Function &function, Callees &pinned) {
  if (none_of(instructions(function), definedCallee))
    return;
  DominatorTree before(function);
  PostDominatorTree after(function);
  LoopInfo loops(before);
  SmallPtrSet<BasicBlock *, 16> seen;
  for (const Loop *loop : loops.getLoopsInPreorder())
    for (BasicBlock *block : waysOutOf(*loop, after))
      if (seen.insert(block).second)
        for (Instruction &instruction : *block)
          if (Function *callee = definedCallee(instruction))
            pinned.insert(callee);
}

void kjit::backend::pinConventions(Module &module) {
  Callees pinned;
  addRecursive(module, pinned);
  for (Function &function : module)
    addCalledOnWaysOut(function, pinned);
  if (pinned.empty())
    return;
  auto *type = ArrayType::get(pinned[0]->getType(), pinned.size());
  module.insertGlobalVariable(new GlobalVariable(
      type, /*isConstant=*/false, GlobalValue::InternalLinkage,
      ConstantArray::get(type, pinned.getArrayRef()), "kjit$pinned",
      GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_GLOBAL));
}
