#include "Inference/FunctionTyper.h"
#include "Nesting.h"
#include "Values/ArrayExpressions.h"
#include "Values/Indexing.h"
#include "Values/Iteration.h"
#include "Values/Operators.h"
#include "kjit/Runtime/Context.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace kjit;
using namespace kjit::sema;
using llvm::dyn_cast;
using llvm::isa;
using Kind = Type::Kind;

void FunctionTyper::typeBody(ast::Body body) {
  for (const ast::Stmt *statement : body) {
    if (!flow.isReachable())
      return;
    bool typed = attempt(*statement, [&] { typeStatement(*statement); });
    // Going on would add a path that the program does not have.
    if (!typed && isa<ast::Return, ast::Raise>(statement))
      flow.suspend();
  }
}

void FunctionTyper::typeStatement(const ast::Stmt &statement) {
  using namespace ast;
  NestingGuard guard(statement.range);
  llvm::SaveAndRestore here(where, statement.range);
  llvm::TypeSwitch<const Stmt *>(&statement)
      .Case<Assign, AnnAssign, AugAssign, Return, If, While, For, Raise, Assert,
            Delete>([&](const auto *node) { visit(*node); })
      .Case<Break, Continue>([&](const Stmt *jump) { leaveLoop(*jump); })
      .Case([&](const ExprStmt *node) { evaluate(*node->value); })
      .Case<Global, Nonlocal>([&](const auto *declaration) {
        // To a name that is only read, the declaration makes no difference.
        for (Identifier name : declaration->names)
          if (slots.contains(name))
            refuseConstruct(*declaration);
      })
      .Case([](const Pass *) {})
      .Default([&](const Stmt *other) { refuseConstruct(*other); });
}

void FunctionTyper::assignTo(const ast::Expr &target, const Value &value) {
  llvm::SaveAndRestore here(where, target.range);
  if (const auto *name = dyn_cast<ast::Name>(&target))
    return writeVariable(name->id, value, where);
  if (const auto *subscript = dyn_cast<ast::Subscript>(&target)) {
    Value object = evaluate(*subscript->value);
    return setItem(*this, object, evaluate(*subscript->slice), value);
  }
  if (isa<ast::Attribute>(target))
    fail("not-assignable"_diag, "a kernel cannot assign to an attribute; only "
                                "variables and the items of arrays can change");
  if (!isa<ast::Tuple, ast::List>(target))
    refuseConstruct(target);

  ast::Exprs targets = isa<ast::Tuple>(target)
                           ? llvm::cast<ast::Tuple>(target).elts
                           : llvm::cast<ast::List>(target).elts;
  for (const ast::Expr *part : targets)
    if (isa<ast::Starred>(part))
      refuseConstruct(*part);
  for (auto [part, item] :
       llvm::zip(targets, unpack(*this, value, targets.size())))
    assignTo(*part, item);
}

void FunctionTyper::visit(const ast::Assign &assign) {
  Value value = evaluate(*assign.value);
  for (const ast::Expr *target : assign.targets)
    assignTo(*target, value);
}

void FunctionTyper::visit(const ast::AnnAssign &assign) {
  if (assign.value)
    assignTo(*assign.target, evaluate(*assign.value));
}

void FunctionTyper::visit(const ast::AugAssign &assign) {
  // The object and its index are evaluated once.
  const auto *subscript = dyn_cast<ast::Subscript>(assign.target);
  Value object = subscript ? evaluate(*subscript->value) : Value();
  Value index = subscript ? evaluate(*subscript->slice) : Value();
  Value old =
      subscript ? getItem(*this, object, index) : evaluate(*assign.target);
  Value operand = evaluate(*assign.value);
  if (old.type.isArray())
    return arrayInPlace(*this, assign.op, old, operand);
  Value updated = applyBinary(*this, assign.op, old, operand);
  if (subscript)
    setItem(*this, object, index, updated);
  else
    assignTo(*assign.target, updated);
}

void FunctionTyper::visit(const ast::Delete &statement) {
  for (const ast::Expr *target : statement.targets) {
    const auto *name = dyn_cast<ast::Name>(target);
    if (!name)
      refuseConstruct(statement);
    flow.variables[slots.find(name->id)->second] = nullptr;
  }
}

void FunctionTyper::visit(const ast::Return &exit) {
  returnValue(exit.value ? evaluate(*exit.value) : Value());
}

void FunctionTyper::returnValue(Value value) {
  if (function.linkage == Linkage::Kernel && !value.type.is(Kind::None))
    fail("kernel-returns-value"_diag, "a kernel cannot return ", value.type,
         "; store it in an array argument");
  if (const std::optional<Type> &declared = instance.declaredResult) {
    bool fits = declared->is(Kind::DType) ? value.type.isScalar()
                : declared->is(Kind::ArraySpec)
                    ? value.type.isArray() &&
                          value.element() == declared->element &&
                          value.rank() == declared->array.rank
                    : value.type.is(Kind::None);
    if (!fits)
      fail("signature-mismatch"_diag, "this returns ", value.type,
           ", but the signature says ", *declared);
    if (value.type.isScalar())
      value = cast(value, declared->element).withWeak(false);
  }
  // Nothing but the result outlives a return.
  for (Path &path : suspendWith(value))
    returns.push_back({path.block, {path.variables.back()}});
}

std::pair<Paths, Paths> FunctionTyper::branchOnTest(const ast::Expr &test) {
  std::pair<Paths, Paths> sides;
  if (attempt(test, [&] { sides = branchOn(test); }))
    return sides;
  return flow.branch(zero(Type::ofScalar(dtype::boolean)));
}

void FunctionTyper::visit(const ast::If &branch) {
  auto [taken, skipped] = branchOnTest(*branch.test);
  flow.resume(std::move(taken));
  typeBody(branch.body);
  Paths ends = flow.suspend();
  flow.resume(std::move(skipped));
  typeBody(branch.orelse);
  append(ends, flow.suspend());
  flow.resume(std::move(ends));
}

void FunctionTyper::appendMessage(Message &message, const ast::Expr &expr) {
  llvm::SaveAndRestore here(where, expr.range);
  if (const auto *joined = dyn_cast<ast::JoinedStr>(&expr)) {
    for (const ast::Expr *piece : joined->values)
      appendMessage(message, *piece);
    return;
  }
  const auto *field = dyn_cast<ast::FormattedValue>(&expr);
  if (field && (field->formatSpec || field->conversion != -1))
    fail("unsupported"_diag,
         "a field in a message can have no format; write {x}");
  Value value = evaluate(field ? *field->value : expr);
  if (!value.type.is(Kind::String) &&
      (!value.type.isScalar() || value.element().isComplex()))
    fail("bad-exception"_diag,
         "an error's message can hold strings and real "
         "numbers, not ",
         value.type);
  message << value;
  if (message.values.size() > runtime::maxErrorValues)
    fail("bad-exception"_diag, "an error's message can hold at most ",
         runtime::maxErrorValues, " values that are not constant");
}

void FunctionTyper::visit(const ast::Raise &statement) {
  if (!statement.exc || statement.cause)
    fail("bad-exception"_diag, "write 'raise SomeError(...)', with no 'from'");
  const auto *call = dyn_cast<ast::Call>(statement.exc);
  Type exception = evaluate(call ? *call->func : *statement.exc).type;
  if (!exception.is(Kind::ExceptionClass) || (call && !call->keywords.empty()))
    fail("bad-exception"_diag,
         "only an exception class can be raised, with "
         "positional arguments; this is ",
         exception);
  Message message;
  for (auto [index, argument] :
       llvm::enumerate(call ? call->args : ast::Exprs()))
    appendMessage(message << (index ? ", " : ""), *argument);
  raise(exception.text, std::move(message));
  flow.suspend();
}

void FunctionTyper::visit(const ast::Assert &statement) {
  auto [holds, fails] = branchOn(*statement.test);
  flow.resume(std::move(fails));
  if (flow.isReachable()) {
    Message message;
    if (statement.msg)
      appendMessage(message, *statement.msg);
    raise("AssertionError", std::move(message));
  }
  flow.resume(std::move(holds));
}

void FunctionTyper::refuseConstruct(const ast::Node &node) {
  using namespace ast;
  const char *wayOut =
      llvm::TypeSwitch<const Node *, const char *>(&node)
          .Case<List, Set, Dict, ListComp, SetComp, DictComp, GeneratorExp>(
              [](auto) { return "use a tuple, cuda.local.array or a loop"; })
          .Case<FunctionDef, Lambda>(
              [](auto) { return "define a device function at module level"; })
          .Case<Import, ImportFrom, ClassDef>(
              [](auto) { return "move it to module level"; })
          .Case<Global, Nonlocal>([](auto) {
            return "globals are constants, so keep state in an array argument";
          })
          .Case<Try, TryStar, Match>([](auto) { return "test with 'if'"; })
          .Case([](const Starred *) { return "name each item"; })
          .Case<JoinedStr>(
              [](auto) { return "only 'raise' and 'assert' take one"; })
          .Default([](const Node *) { return "do it in host code"; });
  throw Error(
      "unsupported"_diag, node.range,
      concat(describe(node), " is not supported in a kernel; ", wayOut));
}
