// Lines, indentation, words and punctuation.

#include "Lexer.h"

#include "Unicode.h"
#include "kjit/Syntax/Limits.h"

#include "llvm/ADT/StringExtras.h"

using namespace kjit;
using namespace kjit::ast;

Tokens Lexer::tokenize(std::string_view text, uint32_t start) {
  Lexer lexer(text, start);
  try {
    while (lexer.peek())
      lexer.lexLine();
    lexer.applyIndentation({});
  } catch (Fault &fault) {
    fault.endsParse = true;
    lexer.emitFault(fault);
  }
  lexer.emit(Tok::End, lexer.position);
  return std::move(lexer.result);
}

bool ast::startsDefinition(std::string_view text) {
  return text.starts_with("def ") || text.starts_with("class ") ||
         text.starts_with("async def ");
}

void Lexer::emit(Tok kind, uint32_t begin) {
  if (kind != Tok::Invalid && kind != Tok::End)
    countTokens(1);
  result.tokens.push_back({kind, begin, position});
}

void Lexer::countTokens(size_t count) {
  tokensCounted += count;
  if (tokensCounted > limits::tokens)
    fail(tooManyTokens, position, "the source has more than ", limits::tokens,
         " tokens; split it, or pass its data as arguments");
}

void Lexer::emitFault(const Fault &fault) {
  if (!fault.endsParse && result.faults.size() == limits::errors)
    throw Fault(fault);
  result.faults.emplace_back(result.tokens.size(), fault);
  emit(Tok::Invalid, position);
}

void Lexer::lexLine() {
  Indentation indentation = measureIndentation();
  bool isBlank = !peek() || peek() == '\n' || peek() == '#';
  if (!isBlank)
    applyIndentation(indentation);
  for (skipBlanks(); peek() && peek() != '\n'; skipBlanks())
    lexToken();
  if (!isBlank)
    emit(Tok::Newline, position);
  if (peek())
    ++position;
}

Lexer::Indentation Lexer::measureIndentation() {
  constexpr unsigned tabWidth = 8;
  Indentation width;
  // The first backslash that has blanks before it settles the indentation.
  unsigned settled = 0;
  while (true) {
    if (peek() == '\\') {
      settled = settled ? settled : width.wideTabs;
      joinLines();
      continue;
    }
    if (peek() == ' ')
      width = {width.wideTabs + 1, width.narrowTabs + 1};
    else if (peek() == '\t')
      width = {(width.wideTabs / tabWidth + 1) * tabWidth,
               width.narrowTabs + 1};
    else if (peek() == '\f')
      width = {};
    else
      return settled ? Indentation{settled, settled} : width;
    ++position;
  }
}

void Lexer::applyIndentation(Indentation indentation) {
  bool tabsAgree = true;
  if (indentation.wideTabs > indents.back().wideTabs) {
    if (indents.size() > limits::indentedBlocks)
      fail("too-deeply-nested"_diag, position, "blocks nest more than ",
           limits::indentedBlocks, " deep; move some into a function");
    tabsAgree = indentation.narrowTabs > indents.back().narrowTabs;
    indents.push_back(indentation);
    if (tabsAgree)
      return emit(Tok::Indent, position);
  }
  size_t before = indents.size();
  while (indentation.wideTabs < indents.back().wideTabs)
    indents.pop_back();
  if (indentation.wideTabs != indents.back().wideTabs)
    fail("bad-indentation"_diag, position,
         "this line's indentation matches that of no enclosing block");
  if (!tabsAgree || indentation.narrowTabs != indents.back().narrowTabs)
    fail("mixed-tabs"_diag, position,
         "the meaning of this indentation depends on the width of a tab; "
         "indent with spaces only");
  for (size_t open = before; open > indents.size(); --open)
    emit(Tok::Dedent, position);
}

void Lexer::joinLines() {
  if (peek(1) && peek(1) != '\n')
    fail("bad-continuation"_diag, position,
         "a backslash outside a string must be the last character of its line");
  if (!peek(1) || !peek(2))
    fail("bad-continuation"_diag, position,
         "the file ends after a backslash that continues its line");
  position += 2;
}

/// Stops at a token or at the end of the logical line.
void Lexer::skipBlanks() {
  while (true) {
    char next = peek();
    if (!brackets.empty() &&
        (!next || (next == '\n' && startsDefinition(rest().substr(1)))))
      failUnclosedBracket();
    if (next == ' ' || next == '\t' || next == '\f' ||
        (next == '\n' && !brackets.empty()))
      ++position;
    else if (next == '#')
      position = std::min(text.find('\n', position), text.size());
    else if (next == '\\')
      joinLines();
    else
      return;
  }
}

void Lexer::failUnclosedBracket() const {
  fail("unclosed-bracket"_diag, brackets.back(), "this '",
       text[brackets.back()], "' is never closed");
}

std::string_view Lexer::wordAhead() const {
  return llvm::StringRef(rest()).take_while(
      [](char c) { return llvm::isAlnum(c) || c == '_' || !isAscii(c); });
}

void Lexer::lexToken() {
  if (llvm::isDigit(peek()) || (peek() == '.' && llvm::isDigit(peek(1))))
    lexNumber();
  else if (std::optional<StringStyle> style = StringStyle::of(rest()))
    lexString(*style);
  else if (!wordAhead().empty())
    lexWord();
  else
    lexPunctuation();
}

static Fault invalidCharacter(std::string_view text, uint32_t offset) {
  text.remove_prefix(offset);
  return {"invalid-character"_diag, offset,
          concat("the character ", describeCharacter(takeCharacter(text)),
                 " cannot stand here, outside a string or a comment")};
}

void Lexer::lexWord() {
  std::string_view word = wordAhead();
  std::optional<size_t> invalid;
  if (!llvm::isASCII(word)) {
    if (word.size() > limits::unicodeNameBytes)
      fail("name-too-long"_diag, position,
           "a name that is not ASCII has at most ", limits::unicodeNameBytes,
           " bytes; shorten it");
    countTokens(word.size());
    invalid = findInvalidInIdentifier(word);
  }
  if (!invalid)
    return emitNext(fixedToken(word).value_or(Tok::Name), word.size());
  emitFault(invalidCharacter(text, position + *invalid));
  position += word.size();
}

void Lexer::lexPunctuation() {
  for (size_t size = std::min<size_t>(3, rest().size()); size > 0; --size) {
    std::optional<Tok> kind = fixedToken(rest().substr(0, size));
    if (!kind)
      continue;
    if (binaryOperator(*kind) && peek(size) == '=')
      return emitNext(Tok::AugmentedAssign, size + 1);
    if (kind == Tok::LParen || kind == Tok::LBracket || kind == Tok::LBrace)
      openBracket();
    if (kind == Tok::RParen || kind == Tok::RBracket || kind == Tok::RBrace)
      closeBracket();
    return emitNext(*kind, size);
  }
  emitFault(invalidCharacter(text, position));
  ++position;
}

void Lexer::openBracket() {
  if (brackets.size() == limits::openBrackets)
    fail("too-deeply-nested"_diag, position, "brackets nest more than ",
         limits::openBrackets, " deep; name some of the inner parts");
  brackets.push_back(position);
}

void Lexer::closeBracket() {
  if (brackets.empty())
    fail("unmatched-bracket"_diag, position, "this '", peek(),
         "' has no opening bracket");
  char opener = text[brackets.back()];
  char expected = opener == '(' ? ')' : opener == '[' ? ']' : '}';
  if (peek() != expected) {
    Fault fault("unmatched-bracket"_diag, position,
                concat("expected '", expected, "' to close the '", opener,
                       "', but found '", peek(), "'"));
    fault.opener = brackets.back();
    throw std::move(fault);
  }
  brackets.pop_back();
}
