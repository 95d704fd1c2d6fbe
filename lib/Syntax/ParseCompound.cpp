// Blocks, and the statements of control flow.

#include "Grammar.h"

using namespace kjit;
using namespace kjit::ast;

Body Parser::parseStatementsUntil(Tok closer) {
  ListOf<Stmt> body;
  while (!consume(closer))
    recovering([&] {
      if (const Stmt *compound = parseCompoundStatement())
        body.push_back(compound);
      else
        parseSimpleStatements(body);
    });
  return keep(body);
}

/// Null if none starts here.
const Stmt *Parser::parseCompoundStatement() {
  uint32_t begin = here();
  if (at(Tok::Async)) {
    Tok next = peek(1).kind;
    return next == Tok::For    ? parseFor()
           : next == Tok::With ? parseWith()
                               : parseDefinition();
  }
  switch (peek().kind) {
  case Tok::Indent:
    failForGood("bad-indentation"_diag, begin,
                "this line is indented, but no ':' before it opens a block");
  case Tok::If:
    return parseIf();
  case Tok::While: {
    advance();
    const Expr *test = parseNamedExpression();
    Body body = parseBlock(Tok::While);
    return make<While>(begin, test, body, parseClause(Tok::Else));
  }
  case Tok::For:
    return parseFor();
  case Tok::With:
    return parseWith();
  case Tok::Try:
    return parseTry();
  case Tok::At:
  case Tok::Def:
  case Tok::Class:
    return parseDefinition();
  default:
    return atMatchStatement() ? parseMatch() : nullptr;
  }
}

void Parser::expectColon(std::string_view keyword) {
  if (consume(Tok::Colon))
    return;
  Fault fault = expecting("':' to end the header of this", keyword);
  if (!at(Tok::Newline) || peek(1).kind != Tok::Indent)
    throw std::move(fault);
  report(fault);
}

void Parser::expectIndent(std::string_view keyword) {
  uint32_t colon = lastEnd - 1;
  expect(Tok::Newline);
  if (!consume(Tok::Indent))
    failForGood("bad-indentation"_diag, at(Tok::End) ? colon : here(),
                "expected an indented block after the ", keyword, " on line ",
                tree.file.lineOf(colon));
}

/// Reads a header's ':' and the statements that it governs.
Body Parser::parseBlock(std::string_view keyword) {
  Nested nested(*this);
  expectColon(keyword);
  if (at(Tok::Newline)) {
    expectIndent(keyword);
    return parseStatementsUntil(Tok::Dedent);
  }
  ListOf<Stmt> body;
  parseSimpleStatements(body);
  return keep(body);
}

/// Empty unless `keyword` comes next.
Body Parser::parseClause(Tok keyword) {
  return consume(keyword) ? parseBlock(keyword) : Body();
}

const Stmt *Parser::parseIf() {
  struct Branch {
    uint32_t begin;
    const Expr *test;
    Body body;
  };
  llvm::SmallVector<Branch, 2> branches;
  do {
    const Token &keyword = advance();
    const Expr *test = parseNamedExpression();
    branches.push_back({keyword.begin, test, parseBlock(keyword.kind)});
  } while (at(Tok::Elif));
  Body orelse = parseClause(Tok::Else);
  for (const Branch &branch : llvm::reverse(branches))
    orelse = keep(
        ListOf<Stmt>{make<If>(branch.begin, branch.test, branch.body, orelse)});
  return orelse[0];
}

const Stmt *Parser::parseFor() {
  uint32_t begin = here();
  bool isAsync = consume(Tok::Async);
  const Expr *target = parseLoopTarget();
  const Expr *iter = parseStarExpressions();
  Body body = parseBlock(Tok::For);
  Body orelse = parseClause(Tok::Else);
  if (isAsync)
    return make<AsyncFor>(begin, target, iter, body, orelse);
  return make<For>(begin, target, iter, body, orelse);
}

const WithItem *Parser::parseWithItem() {
  uint32_t begin = here();
  const Expr *context = parseExpression();
  const Expr *target =
      consume(Tok::As) ? asTarget(parseTarget(), ExprContext::Store) : nullptr;
  return make<WithItem>(begin, context, target);
}

/// Reads `(a as b, c)` if a ':' follows. If the parenthesis may start an
/// expression instead, as in `(a, *b)` or `(a).b`, it reads nothing.
Nodes<WithItem> Parser::parseParenthesizedWithItems() {
  size_t start = cursor;
  auto sawAs = [&] {
    return llvm::any_of(
        llvm::ArrayRef(input.tokens).slice(start, cursor - start),
        [](const Token &token) { return token.kind == Tok::As; });
  };
  ListOf<WithItem> items;
  try {
    advance();
    parseCommaList(Tok::RParen, [&] { items.push_back(parseWithItem()); });
    if (!items.empty() && (at(Tok::Colon) || sawAs()))
      return keep(items);
  } catch (const Fault &) {
    if (sawAs())
      throw;
  }
  cursor = start;
  return {};
}

const Stmt *Parser::parseWith() {
  uint32_t begin = here();
  bool isAsync = consume(Tok::Async);
  expect(Tok::With);
  Nodes<WithItem> items;
  if (at(Tok::LParen))
    items = parseParenthesizedWithItems();
  if (items.empty()) {
    ListOf<WithItem> plain;
    do
      plain.push_back(parseWithItem());
    while (consume(Tok::Comma));
    items = keep(plain);
  }
  Body body = parseBlock(Tok::With);
  if (isAsync)
    return make<AsyncWith>(begin, items, body);
  return make<With>(begin, items, body);
}

const ExceptHandler *Parser::parseHandler(bool isStar) {
  uint32_t begin = advance().begin;
  if (consume(Tok::Star) != isStar)
    fail("invalid-syntax"_diag, begin,
         "one 'try' cannot have both 'except' and 'except*'");
  const Expr *type = nullptr;
  Identifier name;
  if (isStar || atExpression()) {
    uint32_t typeBegin = here();
    const Expr *first = parseExpression();
    bool isBareTuple = at(Tok::Comma);
    type = parseRestOfTuple(typeBegin, first, &Parser::parseExpression);
    if (isBareTuple && at(Tok::As))
      fail("invalid-syntax"_diag, typeBegin,
           "several exception types need parentheses before 'as'");
    if (consume(Tok::As))
      name = parseIdentifier();
  }
  return make<ExceptHandler>(begin, type, name, parseBlock(Tok::Except));
}

const Stmt *Parser::parseTry() {
  uint32_t begin = here();
  size_t earlierErrors = diagnostics.size();
  Body body = parseClause(Tok::Try);
  // A broken line in the block may have been meant as the clause.
  if (!at(Tok::Except, Tok::Finally) && diagnostics.size() == earlierErrors)
    failExpecting("'except' or 'finally'", "after the 'try' block");
  bool isStar = at(Tok::Except) && peek(1).kind == Tok::Star;
  ListOf<ExceptHandler> handlers;
  while (at(Tok::Except))
    handlers.push_back(parseHandler(isStar));
  Body orelse = parseClause(Tok::Else);
  Body finalbody = parseClause(Tok::Finally);
  if (isStar)
    return make<TryStar>(begin, body, keep(handlers), orelse, finalbody);
  return make<Try>(begin, body, keep(handlers), orelse, finalbody);
}
