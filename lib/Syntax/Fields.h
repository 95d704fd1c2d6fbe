// The fields of each node in CPython's order, for walks and for the dump.

#ifndef KJIT_LIB_SYNTAX_FIELDS_H
#define KJIT_LIB_SYNTAX_FIELDS_H

#include "kjit/Syntax/AST.h"

namespace kjit::ast {

template <typename T>
void visitOwnFields(const T &, auto &) {
  static_assert(sizeof(T) == sizeof(Node), "list this node's fields below");
}

#define KJIT_FIELDS(Class, ...)                                                \
  void visitOwnFields(const Class &node, auto &visit) { __VA_ARGS__; }
#define F(field) visit(#field, node.field)

KJIT_FIELDS(Arg, F(arg), F(annotation))
KJIT_FIELDS(Arguments, F(posonlyargs), F(args), F(vararg), F(kwonlyargs),
            F(kwDefaults), F(kwarg), F(defaults))
KJIT_FIELDS(Keyword, F(arg), F(value))
KJIT_FIELDS(Comprehension, F(target), F(iter), F(ifs), F(isAsync))
KJIT_FIELDS(BoolOp, F(op), F(values))
KJIT_FIELDS(NamedExpr, F(target), F(value))
KJIT_FIELDS(BinOp, F(left), F(op), F(right))
KJIT_FIELDS(UnaryOp, F(op), F(operand))
KJIT_FIELDS(Lambda, F(args), F(body))
KJIT_FIELDS(IfExp, F(test), F(body), F(orelse))
KJIT_FIELDS(Dict, F(keys), F(values))
KJIT_FIELDS(Set, F(elts))
KJIT_FIELDS(ListComp, F(elt), F(generators))
KJIT_FIELDS(SetComp, F(elt), F(generators))
KJIT_FIELDS(DictComp, F(key), F(value), F(generators))
KJIT_FIELDS(GeneratorExp, F(elt), F(generators))
KJIT_FIELDS(Await, F(value))
KJIT_FIELDS(Yield, F(value))
KJIT_FIELDS(YieldFrom, F(value))
KJIT_FIELDS(Compare, F(left), F(ops), F(comparators))
KJIT_FIELDS(Call, F(func), F(args), F(keywords))
KJIT_FIELDS(FormattedValue, F(value), F(conversion), F(formatSpec))
KJIT_FIELDS(Interpolation, F(value), F(str), F(conversion), F(formatSpec))
KJIT_FIELDS(JoinedStr, F(values))
KJIT_FIELDS(TemplateStr, F(values))
KJIT_FIELDS(Constant, F(value), F(hasUPrefix))
KJIT_FIELDS(Attribute, F(value), F(attr), F(ctx))
KJIT_FIELDS(Subscript, F(value), F(slice), F(ctx))
KJIT_FIELDS(Starred, F(value), F(ctx))
KJIT_FIELDS(Name, F(id), F(ctx))
KJIT_FIELDS(List, F(elts), F(ctx))
KJIT_FIELDS(Tuple, F(elts), F(ctx))
KJIT_FIELDS(Slice, F(lower), F(upper), F(step))
KJIT_FIELDS(MatchValue, F(value))
KJIT_FIELDS(MatchSingleton, F(value))
KJIT_FIELDS(MatchSequence, F(patterns))
KJIT_FIELDS(MatchMapping, F(keys), F(patterns), F(rest))
KJIT_FIELDS(MatchClass, F(cls), F(patterns), F(kwdAttrs), F(kwdPatterns))
KJIT_FIELDS(MatchStar, F(name))
KJIT_FIELDS(MatchAs, F(pattern), F(name))
KJIT_FIELDS(MatchOr, F(patterns))
KJIT_FIELDS(TypeVar, F(name), F(bound), F(defaultValue))
KJIT_FIELDS(ParamSpec, F(name), F(defaultValue))
KJIT_FIELDS(TypeVarTuple, F(name), F(defaultValue))
KJIT_FIELDS(Alias, F(name), F(asname))
KJIT_FIELDS(WithItem, F(contextExpr), F(optionalVars))
KJIT_FIELDS(MatchCase, F(pattern), F(guard), F(body))
KJIT_FIELDS(ExceptHandler, F(type), F(name), F(body))
KJIT_FIELDS(FunctionDef, F(name), F(args), F(body), F(decoratorList),
            F(returns), F(typeParams))
KJIT_FIELDS(AsyncFunctionDef, F(name), F(args), F(body), F(decoratorList),
            F(returns), F(typeParams))
KJIT_FIELDS(ClassDef, F(name), F(bases), F(keywords), F(body), F(decoratorList),
            F(typeParams))
KJIT_FIELDS(Return, F(value))
KJIT_FIELDS(Delete, F(targets))
KJIT_FIELDS(Assign, F(targets), F(value))
KJIT_FIELDS(TypeAlias, F(name), F(typeParams), F(value))
KJIT_FIELDS(AugAssign, F(target), F(op), F(value))
KJIT_FIELDS(AnnAssign, F(target), F(annotation), F(value), F(simple))
KJIT_FIELDS(For, F(target), F(iter), F(body), F(orelse))
KJIT_FIELDS(AsyncFor, F(target), F(iter), F(body), F(orelse))
KJIT_FIELDS(While, F(test), F(body), F(orelse))
KJIT_FIELDS(If, F(test), F(body), F(orelse))
KJIT_FIELDS(With, F(items), F(body))
KJIT_FIELDS(AsyncWith, F(items), F(body))
KJIT_FIELDS(Match, F(subject), F(cases))
KJIT_FIELDS(Raise, F(exc), F(cause))
KJIT_FIELDS(Try, F(body), F(handlers), F(orelse), F(finalbody))
KJIT_FIELDS(TryStar, F(body), F(handlers), F(orelse), F(finalbody))
KJIT_FIELDS(Assert, F(test), F(msg))
KJIT_FIELDS(Import, F(names))
KJIT_FIELDS(ImportFrom, F(module), F(names), F(level))
KJIT_FIELDS(Global, F(names))
KJIT_FIELDS(Nonlocal, F(names))
KJIT_FIELDS(ExprStmt, F(value))

#undef F
#undef KJIT_FIELDS

/// Calls `visit(name, value)` for each field.
void visitFields(const Node &node, auto visit) {
  switch (node.kind) {
#define KJIT_NODE(Class, words)                                                \
  case Kind::Class:                                                            \
    return visitOwnFields(llvm::cast<Class>(node), visit);
#include "kjit/Syntax/Nodes.def"
  }
}

} // namespace kjit::ast

#endif // KJIT_LIB_SYNTAX_FIELDS_H
