// Wording a syntax error, and finding where to go on after it.

#include "Grammar.h"
#include "Unicode.h"
#include "kjit/Support/Spelling.h"
#include "kjit/Syntax/Limits.h"

using namespace kjit;
using namespace kjit::ast;

namespace {
/// The tokens cannot be trusted after the error at `offset`.
struct LostTrack : std::exception {
  explicit LostTrack(uint32_t offset) : offset(offset) {}
  uint32_t offset;
};
} // namespace

/// The start of the first definition at the top level, from `offset` on.
static std::optional<uint32_t> nextDefinition(llvm::StringRef text,
                                              uint32_t offset) {
  for (size_t end = text.find('\n', offset ? offset - 1 : 0);
       end != llvm::StringRef::npos; end = text.find('\n', end + 1)) {
    llvm::StringRef rest = text.drop_front(end + 1);
    if (startsDefinition(rest) || rest.starts_with("@"))
      return end + 1;
  }
  return std::nullopt;
}

/// What looks like a definition may be text in a long string.
static bool hasPairedQuotes(llvm::StringRef text) {
  return text.count("'''") % 2 == 0 && text.count(R"(""")") % 2 == 0;
}

/// For `retrun x` and `esle:`, which go wrong just after their first word.
std::string Parser::misspeltKeyword() const {
  auto endsLine = [&](size_t index) {
    return llvm::is_contained({Tok::Newline, Tok::Indent, Tok::Dedent},
                              input.tokens[index].kind);
  };
  size_t back = cursor && input.tokens[cursor - 1].kind == Tok::Colon ? 2 : 1;
  if (cursor < back || input.tokens[cursor - back].kind != Tok::Name ||
      (cursor > back && !endsLine(cursor - back - 1)))
    return "";
  return suggestion(textOf(input.tokens[cursor - back]),
                    {"assert", "class", "def", "del", "elif", "else", "except",
                     "finally", "for", "from", "global", "if", "import",
                     "nonlocal", "raise", "return", "try", "while", "with"});
}

void Parser::failExpecting(std::string_view what,
                           std::string_view where) const {
  throw expecting(what, where);
}

Fault Parser::expecting(std::string_view what, std::string_view where) const {
  std::string found(describe(peek().kind));
  if (at(Tok::Name, Tok::Number, Tok::AugmentedAssign))
    found = concat("'", abbreviate(textOf(peek())), "'");
  // A '=' that ends an operand too soon was probably meant to compare.
  bool suggestsEquality =
      at(Tok::Equal) && cursor > 0 &&
      llvm::is_contained(
          {Tok::Name, Tok::Number, Tok::String, Tok::RParen, Tok::RBracket},
          input.tokens[cursor - 1].kind);
  return {
      "invalid-syntax"_diag, at(Tok::Newline) ? lastEnd : here(),
      concat("expected ", what, where.empty() ? "" : " ", where, ", but found ",
             found,
             suggestsEquality ? "; did you mean '=='?" : misspeltKeyword())};
}

/// Gives the fault that it blamed.
const Fault &Parser::record(const Fault &fault) {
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
  return cause;
}

void Parser::report(const Fault &fault) {
  const Fault &cause = record(fault);
  if (diagnostics.size() == limits::errors) {
    diagnostics.back().notes.push_back(
        {{tree.file.path()}, "no more errors are looked for"});
    throwIfFailed();
  }
  if (fault.endsParse || cause.endsParse)
    throw LostTrack(cause.offset);
  if (input.faults.empty() || !input.faults.back().second.endsParse)
    return;
  // The lexer gave up further on. An unclosed bracket casts no doubt on what
  // precedes it, a quote on everything, and the rest on their own definition.
  const Fault &last = input.faults.back().second;
  if (last.name.text == "unclosed-bracket")
    return;
  std::optional<uint32_t> next = nextDefinition(tree.file.text(), here());
  if (last.name.text == "unterminated-string" || !next || *next > last.offset)
    throw LostTrack(cause.offset);
}

void Parser::parseResuming() {
  for (uint32_t start = 0;;) {
    if (!input.faults.empty() &&
        input.faults.back().second.name.text == tooManyTokens.text) {
      record(input.faults.back().second);
      return;
    }
    try {
      tree.body = parseStatementsUntil(Tok::End);
      return;
    } catch (const LostTrack &lost) {
      std::string_view text = tree.file.text();
      auto next = nextDefinition(text, std::max(lost.offset, start + 1));
      if (!next || !hasPairedQuotes(text.substr(*next)))
        return;
      start = *next;
      input = Lexer::tokenize(text, start);
      cursor = 0;
    }
  }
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
  for (int open = 1; open > 0 && !at(Tok::End); advance())
    open += int(at(Tok::Indent)) - int(at(Tok::Dedent));
}

/// Skips the line, and the clauses that could belong to it. Their blocks are
/// still searched for errors.
void Parser::skipBrokenStatement() {
  if (at(Tok::Dedent, Tok::End))
    return;
  do {
    cursor = endOfLine();
    bool isHeader = input.tokens[cursor - 1].kind == Tok::Colon;
    advance();
    if (!consume(Tok::Indent))
      continue;
    // Cases, or the rest of a split line, would be misread as statements.
    if (!isHeader || atSoftKeyword("case"))
      skipBlock();
    else
      std::ignore = parseStatementsUntil(Tok::Dedent);
  } while (at(Tok::Elif, Tok::Else, Tok::Except, Tok::Finally));
}
