#include "kjit/Dialect/Analysis/Order.h"

#include "llvm/ADT/SCCIterator.h"

using namespace mlir;
using namespace kjit;

namespace {
/// The root has no function, and calls them all.
struct CallNode {
  kj::FuncOp function;
  SmallVector<const CallNode *> callees;
};
} // namespace

template <>
struct llvm::GraphTraits<const CallNode *> {
  using NodeRef = const CallNode *;
  using ChildIteratorType = const NodeRef *;
  // NOLINTBEGIN(readability-identifier-naming)
  static NodeRef getEntryNode(NodeRef root) { return root; }
  static auto child_begin(NodeRef node) { return node->callees.begin(); }
  static auto child_end(NodeRef node) { return node->callees.end(); }
  // NOLINTEND(readability-identifier-naming)
};

static void visitCalleesFirst(
    ModuleOp module,
    function_ref<void(kj::FuncOp function, bool isRecursive)> visit) {
  llvm::StringMap<CallNode> nodes;
  CallNode root;
  for (kj::FuncOp function : module.getOps<kj::FuncOp>()) {
    CallNode &node = nodes[function.getName()];
    node.function = function;
    for (kj::CallOp call : kj::collect<kj::CallOp>(function))
      node.callees.push_back(&nodes[call.getCallee()]);
    root.callees.push_back(&node);
  }
  for (auto group = llvm::scc_begin<const CallNode *>(&root); !group.isAtEnd();
       ++group)
    for (const CallNode *node : *group)
      if (node->function)
        visit(node->function, group.hasCycle());
}

SmallVector<kj::FuncOp> kj::calleesFirst(ModuleOp module) {
  SmallVector<FuncOp> order;
  visitCalleesFirst(module,
                    [&](FuncOp function, bool) { order.push_back(function); });
  return order;
}

DenseSet<Operation *> kj::recursiveFunctions(ModuleOp module) {
  DenseSet<Operation *> found;
  visitCalleesFirst(module, [&](FuncOp function, bool isRecursive) {
    if (isRecursive)
      found.insert(function);
  });
  return found;
}
