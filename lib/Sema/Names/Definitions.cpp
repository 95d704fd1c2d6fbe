#include "kjit/Sema/Definitions.h"

#include "Names/NodeMaker.h"

using namespace kjit;
using namespace kjit::ast;

/// The first line as CPython counts it: that of the first decorator.
static unsigned firstLineOf(const FunctionDef &definition) {
  const Node &first = definition.decoratorList.empty()
                          ? static_cast<const Node &>(definition)
                          : *definition.decoratorList.front();
  return first.range.file->lineOf(first.range.begin);
}

static const Node *search(const Node &node,
                          llvm::function_ref<bool(const Node &)> matches) {
  const Node *found = matches(node) ? &node : nullptr;
  forEachChild(node, [&](const Node &child) {
    if (!found)
      found = search(child, matches);
  });
  return found;
}

const FunctionDef *sema::findDefinition(Tree &tree, unsigned line,
                                        std::optional<unsigned> lambdaColumn) {
  auto matches = [&](const Node &node) {
    if (lambdaColumn)
      return llvm::isa<Lambda>(node) &&
             tree.file.lineOf(node.range.begin) == line &&
             node.range.begin - tree.file.lineStart(line) == *lambdaColumn;
    const auto *definition = llvm::dyn_cast<FunctionDef>(&node);
    return definition && firstLineOf(*definition) == line;
  };
  auto endsEarlier = [&](const Stmt *statement) {
    return tree.file.lineOf(statement->range.end) < line;
  };
  for (const Stmt *statement : llvm::make_range(
           llvm::partition_point(tree.body, endsEarlier), tree.body.end())) {
    if (const Node *found = search(*statement, matches))
      return lambdaColumn ? NodeMaker{tree.arena, found->range}.definitionOf(
                                *llvm::cast<Lambda>(found))
                          : llvm::cast<FunctionDef>(found);
  }
  return nullptr;
}
