// The statements that fit on one line.

#include "Grammar.h"

using namespace kjit;
using namespace kjit::ast;

void Parser::parseSimpleStatements(ListOf<Stmt> &body) {
  do
    body.push_back(parseSimpleStatement());
  while (consume(Tok::Semicolon) && !at(Tok::Newline));
  expect(Tok::Newline);
}

const Stmt *Parser::parseSimpleStatement() {
  uint32_t begin = here();
  if (consume(Tok::Pass))
    return make<Pass>(begin);
  if (consume(Tok::Break))
    return make<Break>(begin);
  if (consume(Tok::Continue))
    return make<Continue>(begin);
  if (consume(Tok::Global))
    return make<Global>(begin, parseIdentifiers());
  if (consume(Tok::Nonlocal))
    return make<Nonlocal>(begin, parseIdentifiers());
  if (consume(Tok::Return))
    return make<Return>(begin,
                        atExpression() ? parseStarExpressions() : nullptr);
  if (consume(Tok::Raise)) {
    if (!atExpression())
      return make<Raise>(begin);
    const Expr *exception = parseExpression();
    return make<Raise>(begin, exception, parseExpressionAfter(Tok::From));
  }
  if (consume(Tok::Assert)) {
    const Expr *test = parseExpression();
    return make<Assert>(begin, test, parseExpressionAfter(Tok::Comma));
  }
  if (at(Tok::Del))
    return parseDelete();
  if (at(Tok::Import))
    return parseImport();
  if (at(Tok::From))
    return parseImportFrom();
  if (atSoftKeyword("type") && peek(1).kind == Tok::Name)
    return parseTypeAlias();
  if (at(Tok::Elif, Tok::Else, Tok::Except, Tok::Finally))
    fail("invalid-syntax"_diag, begin, "this ", describe(peek().kind),
         " continues no statement; check its indentation and what precedes it");
  if (!atExpression() && !at(Tok::Yield))
    failExpecting("a simple statement");
  return parseAssignmentOrExpression();
}

static bool isSingleTarget(const Expr *target) {
  return llvm::isa<Name, Attribute, Subscript>(target);
}

static void requireSingleTarget(const Expr *target, const char *statement) {
  if (!isSingleTarget(target))
    fail("invalid-target"_diag, target->range.begin, "the target of ",
         statement, " is one name, attribute or subscript, not ",
         describe(*target));
}

const Stmt *Parser::parseAssignmentOrExpression() {
  uint32_t begin = here();
  bool startsWithPrint = atSoftKeyword("print");
  const Expr *value = parseYieldOrExpressions();
  if (at(Tok::Colon))
    return parseAnnotated(begin, value);
  if (at(Tok::AugmentedAssign)) {
    requireSingleTarget(value, "an augmented assignment");
    std::string_view text = textOf(advance());
    Operator op = *binaryOperator(*fixedToken(text.substr(0, text.size() - 1)));
    return make<AugAssign>(begin, asTarget(value, ExprContext::Store), op,
                           parseYieldOrExpressions());
  }
  if (startsWithPrint && llvm::isa<Name>(value) && atExpression())
    fail("invalid-syntax"_diag, begin,
         "'print' is a function; write print(...)");
  if (!at(Tok::Equal))
    return make<ExprStmt>(begin, value);
  ListOf<Expr> targets;
  while (consume(Tok::Equal)) {
    targets.push_back(asTarget(value, ExprContext::Store));
    value = parseYieldOrExpressions();
  }
  return make<Assign>(begin, keep(targets), value);
}

/// What an attribute, subscript or call is applied to; otherwise null.
static const Expr *operandOf(const Expr *primary) {
  if (const auto *attribute = llvm::dyn_cast<Attribute>(primary))
    return attribute->value;
  if (const auto *subscript = llvm::dyn_cast<Subscript>(primary))
    return subscript->value;
  const auto *call = llvm::dyn_cast<Call>(primary);
  return call ? call->func : nullptr;
}

const Stmt *Parser::parseAnnotated(uint32_t begin, const Expr *target) {
  requireSingleTarget(target, "an annotation");
  // CPython's grammar takes the `(a)` of `(a).b: int` for the whole target.
  const Expr *inParentheses = target;
  while (inParentheses && inParentheses->range.begin == begin)
    inParentheses = operandOf(inParentheses);
  if (inParentheses && inParentheses != target && isSingleTarget(inParentheses))
    fail("invalid-target"_diag, begin,
         "an annotated target cannot start with these parentheses; drop them");

  const Expr *annotation = parseExpressionAfter(Tok::Colon);
  const Expr *value = consume(Tok::Equal) ? parseYieldOrExpressions() : nullptr;
  bool simple = llvm::isa<Name>(target) && !inParentheses;
  return make<AnnAssign>(begin, asTarget(target, ExprContext::Store),
                         annotation, value, simple);
}

const Stmt *Parser::parseDelete() {
  uint32_t begin = advance().begin;
  ListOf<Expr> targets;
  do
    targets.push_back(asTarget(parseStarExpression(), ExprContext::Del));
  while (consume(Tok::Comma) && atExpression());
  return make<Delete>(begin, keep(targets));
}

llvm::ArrayRef<Identifier> Parser::parseIdentifiers() {
  llvm::SmallVector<Identifier> names;
  do
    names.push_back(parseIdentifier());
  while (consume(Tok::Comma));
  return keep(names);
}

Identifier Parser::parseDottedName() {
  std::string name(parseIdentifier());
  while (consume(Tok::Dot))
    name.append(".").append(parseIdentifier());
  return keep(name);
}

const Alias *Parser::parseAlias(bool dotted) {
  uint32_t begin = here();
  Identifier name = dotted ? parseDottedName() : parseIdentifier();
  return make<Alias>(begin, name,
                     consume(Tok::As) ? parseIdentifier() : Identifier());
}

const Stmt *Parser::parseImport() {
  uint32_t begin = advance().begin;
  ListOf<Alias> names;
  do
    names.push_back(parseAlias(/*dotted=*/true));
  while (consume(Tok::Comma));
  if (at(Tok::From))
    fail("invalid-syntax"_diag, begin,
         "the module comes first; write 'from ... import ...'");
  return make<Import>(begin, keep(names));
}

const Stmt *Parser::parseImportFrom() {
  uint32_t begin = advance().begin;
  int level = 0;
  while (at(Tok::Dot, Tok::Ellipsis))
    level += textOf(advance()).size();
  Identifier module =
      level && at(Tok::Import) ? Identifier() : parseDottedName();
  expect(Tok::Import);
  ListOf<Alias> names;
  if (at(Tok::Star)) {
    names.push_back(make<Alias>(advance().begin, Identifier("*")));
  } else {
    bool inParentheses = consume(Tok::LParen);
    do
      names.push_back(parseAlias(/*dotted=*/false));
    while (consume(Tok::Comma) && !(inParentheses && at(Tok::RParen)));
    if (inParentheses)
      expectClosing(Tok::RParen);
  }
  return make<ImportFrom>(begin, module, keep(names), level);
}
