// Inner functions, which take the variables that they capture as further
// arguments.
//
// Within the function that defines it a closure is *open*: it holds only its
// defaults, and each call passes the variables as they then are, and takes back
// those that `nonlocal` assigns. To leave that function it is *closed* over
// their present values. Those stay true while the definer waits for its callee,
// and for ever once it has returned.

#include "Inference/FunctionTyper.h"
#include "Names/Scopes.h"
#include "Values/Iteration.h"
#include "Values/Iterators.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace kjit;
using namespace kjit::sema;
using Kind = Type::Kind;

static bool isOpen(const Type &type) {
  return type.is(Kind::Closure) && type.items().size() == 1;
}

Value FunctionTyper::makeClosure(const ast::Node &node) {
  const Function &inner = specializer.inner.at(*instance.function, node);
  const ast::Arguments &parameters = *inner.definition->args;
  Values defaults;
  for (ast::Exprs group : {parameters.defaults, parameters.kwDefaults})
    for (const ast::Expr *expr : group)
      if (expr)
        defaults.push_back(withLastingIterators(*this, evaluateOrNone(*expr)));
  return tuple({tuple(defaults)}, Kind::Closure, FunctionInfo{&inner});
}

void FunctionTyper::visit(const ast::FunctionDef &definition) {
  if (!definition.decoratorList.empty())
    throw Error("unsupported-decorator"_diag,
                definition.decoratorList.front()->range,
                "a function inside a kernel needs no decorator; remove it");
  writeVariable(definition.name, makeClosure(definition), where);
}

Value FunctionTyper::visit(const ast::Lambda &node) {
  return makeClosure(node);
}

Value FunctionTyper::makeGenerator(const ast::Expr &node,
                                   const ast::Comprehension &first) {
  llvm::SaveAndRestore here(where, node.range);
  Value iterable = evaluateIterable(*first.iter);
  return tuple({makeClosure(node), iterable}, Kind::Generator);
}

Value FunctionTyper::visit(const ast::GeneratorExp &node) {
  return makeGenerator(node, *node.generators.front());
}

Values FunctionTyper::capturesOf(const Function &inner,
                                 const Function *callee) {
  if (llvm::is_contained(beingClosed, &inner))
    fail("unsupported"_diag, "'", inner.name(),
         "' and another inner function call each other; make them device "
         "functions at module level");
  beingClosed.push_back(&inner);
  llvm::scope_exit done([&] { beingClosed.pop_back(); });

  Values captures;
  for (std::string_view name : inner.captures) {
    if (callee && callee != &inner &&
        llvm::is_contained(callee->assignedCaptures, name))
      fail("unsupported-nonlocal"_diag, "'", callee->name(), "' assigns '",
           name, "' while '", inner.name(), "' may read it; pass '", name,
           "' as an argument");
    const Variable *variable = flow.variables[slots.find(name)->second];
    Value value = variable ? readSlot(*variable, concat("'", name, "'"))
                           : Value{Type::of(Kind::Unbound)};
    // In its own body, a function that calls itself is open too.
    auto closeOther = [&](const Value &other) { return close(other, callee); };
    captures.push_back(isOpen(value.type) && value.type.function() == &inner
                           ? value.mapItems(closeOther)
                           : closeOther(value));
  }
  return captures;
}

Value FunctionTyper::close(const Value &value, const Function *callee) {
  if (value.type.is(Kind::Closure) && !isOpen(value.type))
    return value;
  Value closed =
      value.mapItems([&](const Value &item) { return close(item, callee); });
  if (!isOpen(value.type))
    return closed;
  const Function &inner = *value.type.function();
  if (!inner.assignedCaptures.empty())
    fail("unsupported-nonlocal"_diag, "'", inner.name(), "' assigns '",
         inner.assignedCaptures.front(),
         "' as nonlocal, so only the function that defines it can call it; "
         "keep the state in a cuda.local.array");
  return tuple({closed.items()[0], tuple(capturesOf(inner, callee))},
               Kind::Closure, FunctionInfo{&inner});
}

void FunctionTyper::refuseStaleClosures(const Type &result) {
  for (const Type &item : result.items())
    refuseStaleClosures(item);
  if (!result.is(Kind::Closure) || isOpen(result))
    return;
  const Function *outer = result.function();
  while (outer && outer != instance.function)
    outer = outer->enclosing;
  if (!outer)
    return;
  Names changing = reassignedNamesOf(*instance.function->definition);
  for (std::string_view name : result.function()->captures)
    if (changing.contains(name))
      fail("unsupported"_diag, "this call returns '", result.function()->name(),
           "', which would miss a later assignment to '", name,
           "'; assign that once, outside any loop, or make it a default");
}

Value FunctionTyper::callClosure(const Value &closure, Values arguments,
                                 Constants constants) {
  const Function &callee = *closure.type.function();
  for (Value &argument : arguments)
    argument = close(argument, &callee);
  llvm::append_range(arguments, isOpen(closure.type)
                                    ? capturesOf(callee, &callee)
                                    : closure.items()[1].items());
  Value result = specializer.call(*this, findings, callee, std::move(arguments),
                                  constants);
  // One that always raises has no result.
  if (callee.assignedCaptures.empty() || !result.type.is(Kind::Tuple))
    return result;
  Values results = result.items();
  for (auto [name, value] : llvm::zip(callee.assignedCaptures, results)) {
    refuseStaleClosures(value.type);
    bindVariable(name, value);
  }
  return results.back();
}

Value FunctionTyper::fold(const Value &iterable, std::string_view step,
                          const Value &state, bool isUnrolled) {
  Values parts{{}, iterable};
  if (iterable.type.is(Kind::Generator)) {
    parts = iterable.items();
  } else {
    requireIterable(*this, iterable);
    const Function &loop =
        specializer.inner.plainFold(*instance.function, where);
    parts[0] = tuple({tuple({})}, Kind::Closure, FunctionInfo{&loop});
  }
  auto builtin = [](std::string path) {
    return Value{Type::ofText(Kind::Library, std::move(path))};
  };
  return callClosure(
      parts[0],
      {parts[1],
       builtin(isUnrolled ? "numba.literal_unroll" : "<fold>.as_it_is"),
       builtin(concat("<fold>.", step)), state},
      Constants::Keep);
}
