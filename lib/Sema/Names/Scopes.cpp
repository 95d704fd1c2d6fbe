#include "Names/Scopes.h"

#include "kjit/Sema/Resolver.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace kjit;
using namespace kjit::ast;

void sema::walkScope(const Node &node,
                     llvm::function_ref<void(const Node &)> visit) {
  visit(node);
  if (llvm::isa<FunctionDef, AsyncFunctionDef, ClassDef, Lambda>(node))
    return;
  // A comprehension keeps its targets to itself, but not what ':=' binds.
  const auto *loop = llvm::dyn_cast<Comprehension>(&node);
  forEachChild(node, [&](const Node &child) {
    if (!loop || &child != loop->target)
      walkScope(child, visit);
  });
}

std::string_view sema::nameBoundBy(const Alias &alias) {
  return alias.asname.empty() ? alias.name.substr(0, alias.name.find('.'))
                              : alias.asname;
}

void sema::forEachBoundName(
    const Node &node,
    llvm::function_ref<void(std::string_view, const Node &)> visit) {
  walkScope(node, [&](const Node &inner) {
    Identifier name =
        llvm::TypeSwitch<const Node *, Identifier>(&inner)
            .Case([](const Name *use) {
              return use->ctx == ExprContext::Load ? Identifier() : use->id;
            })
            .Case<FunctionDef, AsyncFunctionDef, ClassDef, ExceptHandler,
                  MatchAs, MatchStar>(
                [](const auto *named) { return named->name; })
            .Case([](const MatchMapping *pattern) { return pattern->rest; })
            .Case([](const Alias *alias) { return nameBoundBy(*alias); })
            .Default([](const Node *) { return Identifier(); });
    if (!name.empty())
      visit(name, inner);
  });
}

SourceRange sema::Function::where() const {
  SourceRange range = definition->range;
  if (name() == "lambda")
    return range;
  range.begin += range.text().find_first_not_of(" \t\\\n", sizeof "def" - 1);
  return range;
}

bool sema::Function::returnsValue() const {
  bool found = false;
  for (const Stmt *statement : definition->body)
    walkScope(*statement, [&](const Node &node) {
      const auto *exit = llvm::dyn_cast<Return>(&node);
      if (!exit || !exit->value)
        return;
      const auto *literal = llvm::dyn_cast<Constant>(exit->value);
      found |= !literal || !std::holds_alternative<None>(literal->value);
    });
  return found;
}
