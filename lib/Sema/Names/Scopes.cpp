#include "Names/Scopes.h"

#include "Names/NodeMaker.h"
#include "kjit/Sema/Resolver.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace kjit;
using namespace kjit::ast;

static const Arguments *parametersAt(const Node &node) {
  return llvm::TypeSwitch<const Node *, const Arguments *>(&node)
      .Case<FunctionDef, Lambda>([](const auto *inner) { return inner->args; })
      .Default([](const Node *) { return nullptr; });
}

void sema::walkScope(const Node &node,
                     llvm::function_ref<void(const Node &)> visit) {
  visit(node);
  // Defaults are evaluated outside their function.
  if (const Arguments *parameters = parametersAt(node))
    for (Exprs group : {parameters->defaults, parameters->kwDefaults})
      for (const Expr *value : group)
        if (value)
          walkScope(*value, visit);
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

static void walkBody(const FunctionDef &function,
                     llvm::function_ref<void(const Node &)> visit) {
  for (const Stmt *statement : function.body)
    sema::walkScope(*statement, visit);
}

/// Visits each binding of a parameter, and each in the body.
static void forEachBinding(const FunctionDef &function,
                           llvm::function_ref<void(Identifier)> visit) {
  forEachChild(*function.args, [&](const Node &child) {
    if (const auto *parameter = llvm::dyn_cast<Arg>(&child))
      visit(parameter->arg);
  });
  for (const Stmt *statement : function.body)
    sema::forEachBoundName(*statement,
                           [&](Identifier name, const Node &) { visit(name); });
}

template <typename Declaration>
static sema::Names declaredIn(const FunctionDef &function) {
  sema::Names names;
  walkBody(function, [&](const Node &node) {
    if (const auto *declaration = llvm::dyn_cast<Declaration>(&node))
      names.insert(declaration->names.begin(), declaration->names.end());
  });
  return names;
}

sema::Names sema::localNamesOf(const FunctionDef &function) {
  Names names;
  forEachBinding(function, [&](Identifier name) { names.insert(name); });
  for (Identifier name : declaredIn<Nonlocal>(function))
    names.erase(name);
  return names;
}

/// Those of the functions that stand directly within `function`.
static sema::FreeNames freeNamesWithin(const FunctionDef &function) {
  sema::FreeNames all;
  llvm::BumpPtrAllocator arena;
  walkBody(function, [&](const Node &node) {
    const auto *inner = llvm::dyn_cast<FunctionDef>(&node);
    if (const auto *lambda = llvm::dyn_cast<Lambda>(&node))
      inner = sema::NodeMaker{arena, node.range}.definitionOf(*lambda);
    if (!inner)
      return;
    sema::FreeNames free = sema::freeNamesOf(*inner);
    all.used.merge(free.used);
    all.assigned.merge(free.assigned);
  });
  return all;
}

sema::FreeNames sema::freeNamesOf(const FunctionDef &function) {
  FreeNames free = freeNamesWithin(function);
  walkBody(function, [&](const Node &node) {
    if (const auto *name = llvm::dyn_cast<Name>(&node))
      free.used.insert(name->id);
  });
  forEachBinding(function, [&](Identifier name) {
    free.used.insert(name);
    free.assigned.insert(name);
  });
  Names others = localNamesOf(function);
  others.merge(declaredIn<Global>(function));
  for (Identifier name : others) {
    free.used.erase(name);
    free.assigned.erase(name);
  }
  return free;
}

sema::Names sema::namesAssignedWithin(const FunctionDef &function) {
  return freeNamesWithin(function).assigned;
}

sema::Names sema::reassignedNamesOf(const FunctionDef &function) {
  Names names = namesAssignedWithin(function);
  Names seen = declaredIn<Nonlocal>(function);
  forEachBinding(function, [&](Identifier name) {
    if (!seen.insert(name).second)
      names.insert(name);
  });
  walkBody(function, [&](const Node &node) {
    if (llvm::isa<For, While>(node))
      forEachBoundName(
          node, [&](Identifier name, const Node &) { names.insert(name); });
  });
  return names;
}

SourceRange sema::Function::where() const {
  SourceRange range = definition->range;
  if (name() == "lambda" || isFold())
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
