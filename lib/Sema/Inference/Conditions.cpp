// Expressions that branch. A test becomes jumps rather than a bool, so that
// each comparison in it guards the code that it leads to.

#include "Inference/FunctionTyper.h"
#include "Nesting.h"
#include "Values/Operators.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace kjit;
using namespace kjit::sema;
using llvm::dyn_cast;

std::pair<Paths, Paths> FunctionTyper::branchOn(const ast::Expr &test) {
  NestingGuard guard(test.range);
  llvm::SaveAndRestore here(where, test.range);
  if (const auto *unary = dyn_cast<ast::UnaryOp>(&test);
      unary && unary->op == ast::UnaryOperator::Not) {
    auto [holds, fails] = branchOn(*unary->operand);
    return {std::move(fails), std::move(holds)};
  }
  if (const auto *chain = dyn_cast<ast::Compare>(&test))
    return branchOnChain(*chain);
  const auto *junction = dyn_cast<ast::BoolOp>(&test);
  if (!junction)
    return flow.branch(truthOf(*this, evaluate(test)));

  std::pair<Paths, Paths> sides{flow.suspend(), {}};
  auto &[undecided, decided] = sides;
  bool isOr = junction->op == ast::BoolOperator::Or;
  for (const ast::Expr *operand : junction->values) {
    if (undecided.empty())
      break;
    flow.resume(std::move(undecided));
    auto [holds, fails] = branchOn(*operand);
    append(decided, std::move(isOr ? holds : fails));
    undecided = std::move(isOr ? fails : holds);
  }
  if (isOr)
    std::swap(undecided, decided);
  return sides;
}

std::pair<Paths, Paths>
FunctionTyper::branchOnChain(const ast::Compare &chain) {
  Value lhs = evaluate(*chain.left);
  std::pair<Paths, Paths> sides{flow.suspend(), {}};
  for (auto [op, operand] : llvm::zip(chain.ops, chain.comparators)) {
    if (sides.first.empty())
      break;
    flow.resume(std::move(sides.first));
    Value rhs = evaluate(*operand);
    auto [holds, fails] =
        flow.branch(truthOf(*this, applyComparison(*this, op, lhs, rhs)));
    sides.first = std::move(holds);
    append(sides.second, std::move(fails));
    lhs = std::move(rhs);
  }
  return sides;
}

Value FunctionTyper::visit(const ast::Compare &node) {
  if (node.ops.size() == 1) {
    Value lhs = evaluate(*node.left);
    return applyComparison(*this, node.ops[0], lhs,
                           evaluate(*node.comparators[0]));
  }
  auto [holds, fails] = branchOnChain(node);
  flow.resume(std::move(holds));
  Paths ends = suspendWith(Value::boolean(true));
  flow.resume(std::move(fails));
  append(ends, suspendWith(Value::boolean(false)));
  return resumeWithValue(std::move(ends), "this comparison");
}

Value FunctionTyper::visit(const ast::BoolOp &node) {
  bool isOr = node.op == ast::BoolOperator::Or;
  Paths ends;
  for (const ast::Expr *operand : node.values) {
    if (!flow.isReachable())
      break;
    Value value = evaluate(*operand);
    llvm::SaveAndRestore here(where, operand->range);
    // The last operand is the value whatever its truth.
    auto [holds, fails] =
        flow.branch(operand == node.values.back() ? Value::boolean(isOr)
                                                  : truthOf(*this, value));
    flow.resume(std::move(isOr ? holds : fails));
    append(ends, suspendWith(value));
    flow.resume(std::move(isOr ? fails : holds));
  }
  return resumeWithValue(std::move(ends), "this expression");
}

Value FunctionTyper::visit(const ast::IfExp &node) {
  auto [holds, fails] = branchOn(*node.test);
  Paths ends;
  auto follow = [&](Paths &paths, const ast::Expr &value) {
    llvm::SaveAndRestore here(where, value.range);
    flow.resume(std::move(paths));
    if (flow.isReachable())
      append(ends, suspendWith(evaluate(value)));
  };
  follow(holds, *node.body);
  follow(fails, *node.orelse);
  return resumeWithValue(std::move(ends), "this expression");
}
