#ifndef KJIT_LIB_SEMA_NAMES_NODEMAKER_H
#define KJIT_LIB_SEMA_NAMES_NODEMAKER_H

#include "kjit/Syntax/AST.h"

#include "llvm/Support/Allocator.h"

namespace kjit::sema {

/// Makes syntax that no source spells, all at one place.
struct NodeMaker {
  llvm::BumpPtrAllocator &arena;
  SourceRange range;

  /// `fields` are the first of the node's own, in order.
  template <typename Made, typename... Fields>
  Made *make(Fields... fields) {
    auto *node = new (arena) Made{{}, fields...};
    node->kind = Made::ownKind;
    node->range = range;
    return node;
  }

  template <typename Node>
  ast::Nodes<Node> list(std::initializer_list<const Node *> nodes) {
    return llvm::ArrayRef(nodes).copy(arena);
  }

  const ast::FunctionDef *definitionOf(const ast::Lambda &lambda) {
    auto *exit = make<ast::Return>(lambda.body);
    exit->range = lambda.body->range;
    return make<ast::FunctionDef>("lambda", lambda.args,
                                  list<ast::Stmt>({exit}));
  }
};

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_NAMES_NODEMAKER_H
