#include "Inference/Literals.h"

#include "Names/Evaluator.h"
#include "kjit/Support/Text.h"

#include <map>

using namespace kjit;
using llvm::dyn_cast;

/// `-math.inf` counts as one.
static bool isLiteral(const ast::Expr &value) {
  if (const auto *unary = dyn_cast<ast::UnaryOp>(&value))
    return isLiteral(*unary->operand);
  if (const auto *member = dyn_cast<ast::Attribute>(&value))
    return member->attr == "inf" || member->attr == "nan" ||
           member->attr == "pi";
  return sema::isLiteralArithmetic(value);
}

namespace {

/// The last literal that each name is assigned before a place.
struct LiteralFinder {
  void visit(const ast::Node &node) {
    if (node.range.begin >= before)
      return;
    if (const auto *assign = dyn_cast<ast::Assign>(&node))
      for (const ast::Expr *target : assign->targets)
        bind(*target, *assign->value);
    else if (const auto *annotated = dyn_cast<ast::AnnAssign>(&node);
             annotated && annotated->value)
      bind(*annotated->target, *annotated->value);
    else if (!llvm::isa<ast::Expr, ast::FunctionDef>(node))
      ast::forEachChild(node, [&](const ast::Node &child) { visit(child); });
  }

  void bind(const ast::Expr &target, const ast::Expr &value) {
    const auto *targets = dyn_cast<ast::Tuple>(&target);
    const auto *values = dyn_cast<ast::Tuple>(&value);
    if (targets && values && targets->elts.size() == values->elts.size())
      for (size_t index = 0; index < values->elts.size(); ++index)
        bind(*targets->elts[index], *values->elts[index]);
    else if (const auto *name = dyn_cast<ast::Name>(&target);
             name && isLiteral(value))
      literals[name->id] = value.range;
  }

  uint32_t before;
  std::map<std::string_view, SourceRange> literals;
};

} // namespace

/// Leaves out the statements within it, and gives the end of what is left.
static uint32_t collectNames(const ast::Node &node,
                             std::vector<std::string_view> &names) {
  if (const auto *name = dyn_cast<ast::Name>(&node))
    names.emplace_back(name->id);
  uint32_t end = llvm::isa<ast::Expr>(node) ? node.range.end : node.range.begin;
  ast::forEachChild(node, [&](const ast::Node &child) {
    if (!llvm::isa<ast::Stmt>(child))
      end = std::max(end, collectNames(child, names));
  });
  return end;
}

void sema::noteLiterals(std::span<Diagnostic> diagnostics,
                        const ast::Stmt &statement,
                        const ast::FunctionDef &function,
                        llvm::function_ref<bool(std::string_view)> isFloat64) {
  const SourceFile &file = *statement.range.file;
  for (Diagnostic &remark : diagnostics) {
    const Location &place = remark.location;
    if (remark.name.text != "promoted-to-float64" || !remark.notes.empty() ||
        place.file != file.path() ||
        place.line < file.lineOf(statement.range.begin))
      continue;
    std::vector<std::string_view> names;
    if (place.line > file.lineOf(collectNames(statement, names)))
      continue;
    LiteralFinder finder{statement.range.begin};
    for (const ast::Stmt *each : function.body)
      finder.visit(*each);
    for (std::string_view name : names)
      if (auto literal = finder.literals.extract(name);
          literal && isFloat64(name))
        remark.notes.push_back(
            {literal.mapped().location(),
             concat("this literal makes '", name, "' float64; write float32(",
                    literal.mapped().text(), ")")});
  }
}
