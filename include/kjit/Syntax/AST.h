// Python's syntax tree, node for node as CPython 3.14's `ast` module has it.
// What is optional there is a null pointer or an empty identifier here. All
// nodes and strings live as long as their `Tree`.

#ifndef KJIT_SYNTAX_AST_H
#define KJIT_SYNTAX_AST_H

#include "kjit/Support/Source.h"
#include "kjit/Syntax/Literal.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Casting.h"

namespace kjit::ast {

enum class Kind : uint8_t {
#define KJIT_NODE(Class, words) Class,
#include "kjit/Syntax/Nodes.def"
};

enum class BoolOperator : uint8_t { And, Or };
enum class Operator : uint8_t {
  Add,
  Sub,
  Mult,
  MatMult,
  Div,
  Mod,
  Pow,
  LShift,
  RShift,
  BitOr,
  BitXor,
  BitAnd,
  FloorDiv
};
enum class UnaryOperator : uint8_t { Invert, Not, UAdd, USub };
enum class CmpOperator : uint8_t {
  Eq,
  NotEq,
  Lt,
  LtE,
  Gt,
  GtE,
  Is,
  IsNot,
  In,
  NotIn
};
enum class ExprContext : uint8_t { Load, Store, Del };

/// The operator as Python source: "//", "not in".
std::string_view spelling(BoolOperator op);
std::string_view spelling(Operator op);
std::string_view spelling(UnaryOperator op);
std::string_view spelling(CmpOperator op);

struct Node {
  Kind kind{};
  /// The nodes on the longest path down from here, this one included. It is
  /// at most `limits::treeHeight`.
  uint16_t height = 1;
  SourceRange range;
};

/// Words for a message: "a list comprehension", "a 'with' statement".
std::string_view describe(const Node &node);

/// Visits the direct children in the order of `node`'s fields.
void forEachChild(const Node &node,
                  llvm::function_ref<void(const Node &)> visit);

/// The nodes of the kinds from `First` to `Last`.
template <Kind First, Kind Last>
struct NodeGroup : Node {
  static bool classof(const Node *node) {
    return node->kind >= First && node->kind <= Last;
  }
};

struct Expr : NodeGroup<Kind::BoolOp, Kind::Slice> {};
struct Stmt : NodeGroup<Kind::FunctionDef, Kind::Continue> {};
struct Pattern : NodeGroup<Kind::MatchValue, Kind::MatchOr> {};
struct TypeParam : NodeGroup<Kind::TypeVar, Kind::TypeVarTuple> {};

template <typename Base, Kind OwnKind>
struct NodeOf : Base {
  static constexpr Kind ownKind = OwnKind;
  static bool classof(const Node *node) { return node->kind == OwnKind; }
};

/// Normalised to NFKC.
using Identifier = std::string_view;
template <typename T>
using Nodes = llvm::ArrayRef<const T *>;
using Exprs = Nodes<Expr>;
using Body = Nodes<Stmt>;

struct Arg : NodeOf<Node, Kind::Arg> {
  Identifier arg;
  const Expr *annotation;
};

struct Arguments : NodeOf<Node, Kind::Arguments> {
  Nodes<Arg> posonlyargs;
  Nodes<Arg> args;
  const Arg *vararg;
  Nodes<Arg> kwonlyargs;
  /// One for each of `kwonlyargs`; null where there is no default.
  Exprs kwDefaults;
  const Arg *kwarg;
  /// Those of the last positional parameters.
  Exprs defaults;
};

struct Keyword : NodeOf<Node, Kind::Keyword> {
  /// Empty for `**value`.
  Identifier arg;
  const Expr *value;
};

struct Comprehension : NodeOf<Node, Kind::Comprehension> {
  const Expr *target;
  const Expr *iter;
  Exprs ifs;
  bool isAsync;
};

struct BoolOp : NodeOf<Expr, Kind::BoolOp> {
  BoolOperator op;
  Exprs values;
};

struct NamedExpr : NodeOf<Expr, Kind::NamedExpr> {
  const Expr *target;
  const Expr *value;
};

struct BinOp : NodeOf<Expr, Kind::BinOp> {
  const Expr *left;
  Operator op;
  const Expr *right;
};

struct UnaryOp : NodeOf<Expr, Kind::UnaryOp> {
  UnaryOperator op;
  const Expr *operand;
};

struct Lambda : NodeOf<Expr, Kind::Lambda> {
  const Arguments *args;
  const Expr *body;
};

struct IfExp : NodeOf<Expr, Kind::IfExp> {
  const Expr *test;
  const Expr *body;
  const Expr *orelse;
};

struct Dict : NodeOf<Expr, Kind::Dict> {
  /// A null key stands for `**value`.
  Exprs keys;
  Exprs values;
};

struct Set : NodeOf<Expr, Kind::Set> {
  Exprs elts;
};

struct ListComp : NodeOf<Expr, Kind::ListComp> {
  const Expr *elt;
  Nodes<Comprehension> generators;
};

struct SetComp : NodeOf<Expr, Kind::SetComp> {
  const Expr *elt;
  Nodes<Comprehension> generators;
};

struct DictComp : NodeOf<Expr, Kind::DictComp> {
  const Expr *key;
  const Expr *value;
  Nodes<Comprehension> generators;
};

struct GeneratorExp : NodeOf<Expr, Kind::GeneratorExp> {
  const Expr *elt;
  Nodes<Comprehension> generators;
};

struct Await : NodeOf<Expr, Kind::Await> {
  const Expr *value;
};

struct Yield : NodeOf<Expr, Kind::Yield> {
  const Expr *value;
};

struct YieldFrom : NodeOf<Expr, Kind::YieldFrom> {
  const Expr *value;
};

struct Compare : NodeOf<Expr, Kind::Compare> {
  const Expr *left;
  llvm::ArrayRef<CmpOperator> ops;
  Exprs comparators;
};

struct Call : NodeOf<Expr, Kind::Call> {
  const Expr *func;
  Exprs args;
  Nodes<Keyword> keywords;
};

struct FormattedValue : NodeOf<Expr, Kind::FormattedValue> {
  const Expr *value;
  /// 's', 'r', 'a', or -1 for none.
  int conversion;
  const Expr *formatSpec;
};

struct Interpolation : NodeOf<Expr, Kind::Interpolation> {
  const Expr *value;
  /// The source text of `value`.
  Str str;
  int conversion;
  const Expr *formatSpec;
};

struct JoinedStr : NodeOf<Expr, Kind::JoinedStr> {
  Exprs values;
};

struct TemplateStr : NodeOf<Expr, Kind::TemplateStr> {
  Exprs values;
};

struct Constant : NodeOf<Expr, Kind::Constant> {
  Literal value;
  /// CPython's `kind='u'`.
  bool hasUPrefix;
};

struct Attribute : NodeOf<Expr, Kind::Attribute> {
  const Expr *value;
  Identifier attr;
  ExprContext ctx;
};

struct Subscript : NodeOf<Expr, Kind::Subscript> {
  const Expr *value;
  const Expr *slice;
  ExprContext ctx;
};

struct Starred : NodeOf<Expr, Kind::Starred> {
  const Expr *value;
  ExprContext ctx;
};

struct Name : NodeOf<Expr, Kind::Name> {
  Identifier id;
  ExprContext ctx;
};

struct List : NodeOf<Expr, Kind::List> {
  Exprs elts;
  ExprContext ctx;
};

struct Tuple : NodeOf<Expr, Kind::Tuple> {
  Exprs elts;
  ExprContext ctx;
};

struct Slice : NodeOf<Expr, Kind::Slice> {
  const Expr *lower;
  const Expr *upper;
  const Expr *step;
};

struct MatchValue : NodeOf<Pattern, Kind::MatchValue> {
  const Expr *value;
};

struct MatchSingleton : NodeOf<Pattern, Kind::MatchSingleton> {
  Literal value;
};

struct MatchSequence : NodeOf<Pattern, Kind::MatchSequence> {
  Nodes<Pattern> patterns;
};

struct MatchMapping : NodeOf<Pattern, Kind::MatchMapping> {
  Exprs keys;
  Nodes<Pattern> patterns;
  Identifier rest;
};

struct MatchClass : NodeOf<Pattern, Kind::MatchClass> {
  const Expr *cls;
  Nodes<Pattern> patterns;
  llvm::ArrayRef<Identifier> kwdAttrs;
  Nodes<Pattern> kwdPatterns;
};

struct MatchStar : NodeOf<Pattern, Kind::MatchStar> {
  Identifier name;
};

struct MatchAs : NodeOf<Pattern, Kind::MatchAs> {
  const Pattern *pattern;
  Identifier name;
};

struct MatchOr : NodeOf<Pattern, Kind::MatchOr> {
  Nodes<Pattern> patterns;
};

struct TypeVar : NodeOf<TypeParam, Kind::TypeVar> {
  Identifier name;
  const Expr *bound;
  const Expr *defaultValue;
};

struct ParamSpec : NodeOf<TypeParam, Kind::ParamSpec> {
  Identifier name;
  const Expr *defaultValue;
};

struct TypeVarTuple : NodeOf<TypeParam, Kind::TypeVarTuple> {
  Identifier name;
  const Expr *defaultValue;
};

struct Alias : NodeOf<Node, Kind::Alias> {
  /// Dotted in an `Import`; "*" for `from module import *`.
  Identifier name;
  Identifier asname;
};

struct WithItem : NodeOf<Node, Kind::WithItem> {
  const Expr *contextExpr;
  const Expr *optionalVars;
};

struct MatchCase : NodeOf<Node, Kind::MatchCase> {
  const Pattern *pattern;
  const Expr *guard;
  Body body;
};

struct ExceptHandler : NodeOf<Node, Kind::ExceptHandler> {
  const Expr *type;
  Identifier name;
  Body body;
};

/// Its range starts after its decorators.
struct FunctionDef : NodeOf<Stmt, Kind::FunctionDef> {
  Identifier name;
  const Arguments *args;
  Body body;
  Exprs decoratorList;
  const Expr *returns;
  Nodes<TypeParam> typeParams;
};

struct AsyncFunctionDef : NodeOf<Stmt, Kind::AsyncFunctionDef> {
  Identifier name;
  const Arguments *args;
  Body body;
  Exprs decoratorList;
  const Expr *returns;
  Nodes<TypeParam> typeParams;
};

struct ClassDef : NodeOf<Stmt, Kind::ClassDef> {
  Identifier name;
  Exprs bases;
  Nodes<Keyword> keywords;
  Body body;
  Exprs decoratorList;
  Nodes<TypeParam> typeParams;
};

struct Return : NodeOf<Stmt, Kind::Return> {
  const Expr *value;
};

struct Delete : NodeOf<Stmt, Kind::Delete> {
  Exprs targets;
};

struct Assign : NodeOf<Stmt, Kind::Assign> {
  Exprs targets;
  const Expr *value;
};

struct TypeAlias : NodeOf<Stmt, Kind::TypeAlias> {
  const Expr *name;
  Nodes<TypeParam> typeParams;
  const Expr *value;
};

struct AugAssign : NodeOf<Stmt, Kind::AugAssign> {
  const Expr *target;
  Operator op;
  const Expr *value;
};

struct AnnAssign : NodeOf<Stmt, Kind::AnnAssign> {
  const Expr *target;
  const Expr *annotation;
  const Expr *value;
  /// The target is a name without parentheses.
  bool simple;
};

struct For : NodeOf<Stmt, Kind::For> {
  const Expr *target;
  const Expr *iter;
  Body body;
  Body orelse;
};

struct AsyncFor : NodeOf<Stmt, Kind::AsyncFor> {
  const Expr *target;
  const Expr *iter;
  Body body;
  Body orelse;
};

struct While : NodeOf<Stmt, Kind::While> {
  const Expr *test;
  Body body;
  Body orelse;
};

/// An `elif` is an `If` that stands alone in `orelse`.
struct If : NodeOf<Stmt, Kind::If> {
  const Expr *test;
  Body body;
  Body orelse;
};

struct With : NodeOf<Stmt, Kind::With> {
  Nodes<WithItem> items;
  Body body;
};

struct AsyncWith : NodeOf<Stmt, Kind::AsyncWith> {
  Nodes<WithItem> items;
  Body body;
};

struct Match : NodeOf<Stmt, Kind::Match> {
  const Expr *subject;
  Nodes<MatchCase> cases;
};

struct Raise : NodeOf<Stmt, Kind::Raise> {
  const Expr *exc;
  const Expr *cause;
};

struct Try : NodeOf<Stmt, Kind::Try> {
  Body body;
  Nodes<ExceptHandler> handlers;
  Body orelse;
  Body finalbody;
};

struct TryStar : NodeOf<Stmt, Kind::TryStar> {
  Body body;
  Nodes<ExceptHandler> handlers;
  Body orelse;
  Body finalbody;
};

struct Assert : NodeOf<Stmt, Kind::Assert> {
  const Expr *test;
  const Expr *msg;
};

struct Import : NodeOf<Stmt, Kind::Import> {
  Nodes<Alias> names;
};

struct ImportFrom : NodeOf<Stmt, Kind::ImportFrom> {
  Identifier module;
  Nodes<Alias> names;
  /// The number of leading dots.
  int level;
};

struct Global : NodeOf<Stmt, Kind::Global> {
  llvm::ArrayRef<Identifier> names;
};

struct Nonlocal : NodeOf<Stmt, Kind::Nonlocal> {
  llvm::ArrayRef<Identifier> names;
};

/// CPython's `Expr`.
struct ExprStmt : NodeOf<Stmt, Kind::ExprStmt> {
  const Expr *value;
};

struct Pass : NodeOf<Stmt, Kind::Pass> {};

struct Break : NodeOf<Stmt, Kind::Break> {};

struct Continue : NodeOf<Stmt, Kind::Continue> {};

} // namespace kjit::ast

#endif // KJIT_SYNTAX_AST_H
