#include "kjit/Dialect/Analysis/Escapes.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

Escapes::Summary Escapes::summarize(CallOp call, unsigned index) {
  Value parameter = symbols.lookup<FuncOp>(call.getCallee()).getArgument(index);
  // A call that recurses meets this entry, and so counts as an escape.
  auto [known, isNew] = summaries.try_emplace(parameter, Summary{call, true});
  if (!isNew)
    return known->second;
  Reach reach = follow(parameter);
  return summaries[parameter] = {reach.escape, reach.isReturned};
}

Reach Escapes::follow(Value array) {
  Reach reach;
  reach.aliases.insert(array);
  auto addResults = [&](Operation *op) {
    for (Value result : op->getResults())
      if (isa<ArrayType>(result.getType()))
        reach.aliases.insert(result);
  };
  for (size_t next = 0; next < reach.aliases.size() && !reach.escape; ++next) {
    for (OpOperand &use : reach.aliases[next].getUses()) {
      Operation *user = use.getOwner();
      if (auto branch = dyn_cast<BranchOp>(user)) {
        reach.aliases.insert(
            branch.getDest()->getArgument(use.getOperandNumber()));
      } else if (isa<ReturnOp>(user)) {
        reach.isReturned = true;
      } else if (auto call = dyn_cast<CallOp>(user)) {
        Summary callee = summarize(call, use.getOperandNumber());
        reach.isPassedToCall = true;
        reach.escape = reach.escape ? reach.escape : callee.escape;
        if (callee.isReturned)
          addResults(call);
      } else if (isMemoryEffectFree(user)) {
        addResults(user);
      } else if (!isa<LoadOp, StoreOp, StackOp>(user)) {
        reach.escape = user;
      }
    }
  }
  return reach;
}
