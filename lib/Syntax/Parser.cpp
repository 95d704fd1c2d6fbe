// The entry points, the token stream, and recovery from errors.

#include "kjit/Syntax/Parser.h"

#include "Decode.h"
#include "Grammar.h"
#include "Unicode.h"
#include "kjit/Syntax/Limits.h"

#include "llvm/ADT/StringExtras.h"

using namespace kjit;
using namespace kjit::ast;

std::unique_ptr<Tree> ast::parseFile(const std::string &path) {
  return parseModule(path, readSourceBytes(path));
}

std::unique_ptr<Tree> ast::parseModule(std::string name,
                                       std::string_view bytes) {
  auto tree = std::make_unique<Tree>(decodeFile(std::move(name), bytes));
  Parser(*tree, 0).parseWholeModule();
  return tree;
}

std::unique_ptr<Tree> ast::parseExpression(std::string name,
                                           std::string_view text) {
  auto tree = std::make_unique<Tree>(decodeUtf8(std::move(name), text));
  size_t blanks = std::min(text.find_first_not_of(" \t"), text.size());
  Parser(*tree, blanks).parseWholeExpression();
  return tree;
}

void Parser::parseWholeModule() {
  tree.body = parseStatementsUntil(Tok::End);
  throwIfFailed();
}

void Parser::parseWholeExpression() {
  try {
    tree.expression = parseTupleOrOne(&Parser::parseExpression);
    if (!consume(Tok::Newline) || !at(Tok::End))
      failExpecting("the end of the expression");
  } catch (const Fault &fault) {
    report(fault);
  }
  throwIfFailed();
}

Parser::Nested::Nested(Parser &parser) : depth(parser.depth) {
  if (depth == limits::nesting)
    failForGood("too-deeply-nested"_diag, parser.here(),
                "the code nests more than ", limits::nesting,
                " deep; name some of the inner parts");
  ++depth;
}

void Parser::finish(Node &node, Kind kind, uint32_t begin, uint32_t end) {
  node.kind = kind;
  node.range = {&tree.file, begin, end};
  forEachChild(node, [&](const Node &child) {
    node.height = std::max<uint16_t>(node.height, child.height + 1);
  });
  if (node.height > limits::treeHeight)
    failForGood("too-deeply-nested"_diag, begin, "this chains more than ",
                limits::treeHeight,
                " operations or branches; split it into several statements");
}

const Token &Parser::advance() {
  const Token &token = peek();
  if (token.end != token.begin)
    lastEnd = token.end;
  cursor += token.kind != Tok::End;
  return token;
}

bool Parser::consume(Tok kind) {
  if (!at(kind))
    return false;
  advance();
  return true;
}

void Parser::expect(Tok kind, std::string_view where) {
  if (!consume(kind))
    failExpecting(describe(kind), where);
}

void Parser::expectClosing(Tok kind) {
  if (atExpression())
    failExpecting("',' or", describe(kind));
  expect(kind);
}

Identifier Parser::parseIdentifier() {
  if (!at(Tok::Name))
    failExpecting("a name");
  uint32_t begin = here();
  std::string_view text = textOf(advance());
  if (llvm::isASCII(text))
    return text;
  Identifier name = keep(toNfkc(text));
  if (name == "None" || name == "True" || name == "False")
    fail("invalid-syntax"_diag, begin, "this name is another spelling of '",
         name, "'; write that in ASCII");
  return name;
}

size_t Parser::endOfLine() const {
  size_t ahead = 0;
  while (peek(ahead).kind != Tok::Newline && peek(ahead).kind != Tok::End)
    ++ahead;
  return cursor + ahead;
}

void Parser::failExpecting(std::string_view what,
                           std::string_view where) const {
  std::string found(describe(peek().kind));
  if (at(Tok::Name, Tok::Number, Tok::AugmentedAssign))
    found = concat("'", abbreviate(textOf(peek())), "'");
  bool followsOperand = what != "an expression" && what != "a name";
  fail("invalid-syntax"_diag, at(Tok::Newline) ? lastEnd : here(), "expected ",
       what, where.empty() ? "" : " ", where, ", but found ", found,
       at(Tok::Equal) && followsOperand ? "; write '==' to compare" : "");
}

void Parser::report(const Fault &fault) {
  // The lexer's fault on this line is likelier the cause: an unclosed bracket
  // shows only as nonsense further on.
  auto lexical = llvm::find_if(
      input.faults, [&](const auto &entry) { return entry.first >= cursor; });
  bool blameLexer = lexical != input.faults.end() &&
                    lexical->first <= (fault.endsParse ? cursor : endOfLine());
  const Fault &cause = blameLexer ? lexical->second : fault;

  auto locate = [&](uint32_t offset) {
    return SourceRange{&tree.file, offset, offset}.location();
  };
  diagnostics.push_back(
      Diagnostic::error(cause.name, locate(cause.offset), cause.what()));
  if (cause.opener)
    diagnostics.back().notes.push_back(
        {locate(*cause.opener), "it opens here"});
  if (fault.endsParse || cause.endsParse ||
      diagnostics.size() == limits::errors)
    throwIfFailed();
}

void Parser::throwIfFailed() {
  if (!diagnostics.empty())
    throw Error(std::move(diagnostics));
}

void Parser::recovering(llvm::function_ref<void()> parse) {
  try {
    return parse();
  } catch (const Fault &fault) {
    report(fault);
  }
  skipBrokenStatement();
}

void Parser::skipBlock() {
  for (int open = 1; open > 0; advance()) {
    if (at(Tok::End))
      throwIfFailed();
    open += int(at(Tok::Indent)) - int(at(Tok::Dedent));
  }
}

/// Skips the line, and the clauses that could belong to it. Their blocks are
/// still searched for errors.
void Parser::skipBrokenStatement() {
  if (at(Tok::Dedent))
    return;
  do {
    cursor = endOfLine();
    if (at(Tok::End))
      throwIfFailed();
    advance();
    if (!consume(Tok::Indent))
      continue;
    // What holds cases would give false errors if read as statements.
    if (atSoftKeyword("case"))
      skipBlock();
    else
      std::ignore = parseStatementsUntil(Tok::Dedent);
  } while (at(Tok::Elif, Tok::Else, Tok::Except, Tok::Finally));
}
