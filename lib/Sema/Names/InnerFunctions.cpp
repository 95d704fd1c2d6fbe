#include "Names/InnerFunctions.h"

#include "Names/NodeMaker.h"
#include "Names/Scopes.h"
#include "kjit/Support/Diagnostics.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::ast;
using namespace kjit::sema;
using llvm::dyn_cast;

namespace {

/// Its names are none that a program can spell.
struct FoldMaker : NodeMaker {
  const Expr *name(Identifier id, ExprContext use = ExprContext::Load) {
    return make<Name>(id, use);
  }

  const Expr *call(Identifier callee, Exprs arguments) {
    return make<Call>(name(callee), arguments);
  }

  Body step(const Expr *item) {
    const Expr *targets =
        make<Tuple>(list<Expr>({name(".state", ExprContext::Store),
                                name(".done", ExprContext::Store)}),
                    ExprContext::Store);
    return list<Stmt>(
        {make<Assign>(list<Expr>({targets}),
                      call(".step", list<Expr>({name(".state"), item}))),
         make<If>(name(".done"), list<Stmt>({make<Return>(name(".state"))}))});
  }

  const Stmt *loop(const Expr *target, const Expr *iterable, Body body) {
    return make<For>(target, call(".wrap", list<Expr>({iterable})), body);
  }

  const FunctionDef *define(const Stmt *loops,
                            llvm::ArrayRef<Identifier> nonlocals = {}) {
    auto *parameters = make<ast::Arguments>();
    parameters->args = list<Arg>({make<Arg>(".first"), make<Arg>(".wrap"),
                                  make<Arg>(".step"), make<Arg>(".state")});
    return make<FunctionDef>("<fold>", parameters,
                             list<Stmt>({make<Nonlocal>(nonlocals.copy(arena)),
                                         loops, make<Return>(name(".state"))}));
  }

  template <typename Comprehended>
  const FunctionDef *define(const Comprehended &node) {
    Body body = step(node.elt);
    for (const Comprehension *clause : llvm::reverse(node.generators)) {
      if (clause->isAsync)
        throw Error("unsupported"_diag, range,
                    "'async for' is not supported in a kernel; write 'for'");
      for (const Expr *test : llvm::reverse(clause->ifs))
        body = list<Stmt>({make<If>(test, body)});
      body = list<Stmt>({loop(clause->target,
                              clause == node.generators.front() ? name(".first")
                                                                : clause->iter,
                              body)});
    }
    // What ':=' binds belongs to the enclosing function.
    std::vector<Identifier> nonlocals;
    forEachBoundName(node, [&](Identifier bound, const Node &) {
      nonlocals.push_back(bound);
    });
    return define(body.front(), nonlocals);
  }
};

} // namespace

const Function &
InnerFunctions::add(const Function &enclosing, const void *key,
                    llvm::function_ref<const FunctionDef *()> define) {
  if (auto known = functions.find({&enclosing, key}); known != functions.end())
    return known->second;
  Function function{.definition = define(),
                    .globals = enclosing.globals,
                    .isJitted = true,
                    .isDevice = true,
                    .options = enclosing.options,
                    .enclosing = &enclosing};
  function.options.alwaysInline = false;
  FreeNames free = freeNamesOf(*function.definition);
  Names visible = localNamesOf(*enclosing.definition);
  visible.insert(enclosing.captures.begin(), enclosing.captures.end());
  for (Identifier name : free.used)
    if (visible.contains(name))
      function.captures.push_back(name);
  for (Identifier name : free.assigned)
    if (visible.contains(name))
      function.assignedCaptures.push_back(name);
  return functions[{&enclosing, key}] = std::move(function);
}

const Function &InnerFunctions::at(const Function &enclosing,
                                   const Node &node) {
  return add(enclosing, &node, [&] {
    FoldMaker maker{{arena, node.range}};
    if (const auto *lambda = dyn_cast<Lambda>(&node))
      return maker.definitionOf(*lambda);
    if (const auto *generator = dyn_cast<GeneratorExp>(&node))
      return maker.define(*generator);
    if (const auto *list = dyn_cast<ListComp>(&node))
      return maker.define(*list);
    return llvm::cast<FunctionDef>(&node);
  });
}

const Function &InnerFunctions::plainFold(const Function &enclosing,
                                          SourceRange where) {
  return add(enclosing, where.text().data(), [&] {
    FoldMaker maker{{arena, where}};
    return maker.define(maker.loop(maker.name(".item", ExprContext::Store),
                                   maker.name(".first"),
                                   maker.step(maker.name(".item"))));
  });
}
