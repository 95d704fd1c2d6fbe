#include "kjit/Syntax/AST.h"

#include "Fields.h"

using namespace kjit;
using namespace kjit::ast;

std::string_view ast::spelling(BoolOperator op) {
  return op == BoolOperator::And ? "and" : "or";
}

std::string_view ast::spelling(Operator op) {
  switch (op) {
#define KJIT_OPERATOR(Kind, text, name)                                        \
  case Operator::name:                                                         \
    return text;
#include "Tokens.def"
  }
  llvm_unreachable("unknown operator");
}

std::string_view ast::spelling(UnaryOperator op) {
  static constexpr std::string_view table[] = {"~", "not", "+", "-"};
  return table[size_t(op)];
}

std::string_view ast::spelling(CmpOperator op) {
  static constexpr std::string_view table[] = {
      "==", "!=", "<", "<=", ">", ">=", "is", "is not", "in", "not in"};
  return table[size_t(op)];
}

std::string_view ast::describe(const Node &node) {
  static constexpr std::string_view table[] = {
#define KJIT_NODE(Class, words) words,
#include "kjit/Syntax/Nodes.def"
  };
  return table[size_t(node.kind)];
}

namespace {
struct ChildVisitor {
  void operator()(const char *, const auto &) const {}

  template <typename T>
  void operator()(const char *, const T *child) const {
    if (child)
      visit(*child);
  }

  template <typename T>
  void operator()(const char *name, Nodes<T> children) const {
    for (const T *child : children)
      (*this)(name, child);
  }

  llvm::function_ref<void(const Node &)> visit;
};
} // namespace

void ast::forEachChild(const Node &node,
                       llvm::function_ref<void(const Node &)> visit) {
  visitFields(node, ChildVisitor{visit});
}
