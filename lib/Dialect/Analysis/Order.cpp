#include "kjit/Dialect/Analysis/Order.h"

#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"

using namespace mlir;
using namespace kjit;

SmallVector<Block *> kj::reversePostOrder(FuncOp function) {
  return llvm::to_vector(
      llvm::ReversePostOrderTraversal<Block *>(&function.front()));
}

SmallVector<kj::FuncOp> kj::calleesFirst(ModuleOp module) {
  SymbolTable symbols(module);
  SmallVector<FuncOp> order;
  llvm::DenseSet<Operation *> seen;
  auto visit = [&](auto &self, FuncOp function) -> void {
    if (!seen.insert(function).second)
      return;
    for (CallOp call : collect<CallOp>(function))
      self(self, symbols.lookup<FuncOp>(call.getCallee()));
    order.push_back(function);
  };
  for (FuncOp function : module.getOps<FuncOp>())
    visit(visit, function);
  return order;
}
