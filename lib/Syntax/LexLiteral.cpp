// Finds where numbers and strings end. LiteralValue.cpp gives them values.

#include "Lexer.h"

#include "LiteralValue.h"
#include "Unicode.h"
#include "kjit/Syntax/Limits.h"

#include "llvm/ADT/StringExtras.h"

using namespace kjit;
using namespace kjit::ast;

/// Skips digits with single underscores between them, and says if any were.
bool Lexer::skipDigits(unsigned radix) {
  auto isDigit = [&](char c) { return llvm::hexDigitValue(c) < radix; };
  if (!isDigit(peek()))
    return false;
  while (isDigit(peek()) || (peek() == '_' && isDigit(peek(1))))
    ++position;
  return true;
}

void Lexer::lexNumber() {
  uint32_t begin = position;
  auto consume = [&](char letter) {
    bool found = llvm::toLower(peek()) == letter;
    position += found;
    return found;
  };
  unsigned radix = radixOf(rest());
  bool hasDigits = true;
  if (radix != 10) {
    position += 2;
    consume('_');
    hasDigits = skipDigits(radix);
  } else {
    skipDigits(10);
    if (consume('.'))
      skipDigits(10);
    uint32_t beforeExponent = position;
    if (consume('e')) {
      position += peek() == '+' || peek() == '-';
      if (!skipDigits(10))
        position = beforeExponent;
    }
    consume('j');
  }

  // CPython still allows these keywords to touch a number: `1if x else 2`.
  static constexpr std::string_view mayFollow[] = {
      "", "and", "else", "for", "if", "in", "is", "not", "or"};
  std::string_view after = wordAhead();
  if (hasDigits && llvm::is_contained(mayFollow, after))
    return emit(Tok::Number, begin);
  position += after.size();
  const char *base = radix == 2    ? "binary"
                     : radix == 8  ? "octal"
                     : radix == 10 ? "decimal"
                                   : "hexadecimal";
  emitFault({"invalid-number"_diag, begin,
             concat("'", abbreviate(text.substr(begin, position - begin)),
                    "' is not a valid ", base, " number")});
}

/// Whether the text ends here although a string in `style` is still open.
bool Lexer::atBrokenString(const StringStyle &style) const {
  return !peek() || (peek() == '\n' && style.quotes.size() == 1);
}

void Lexer::lexString(const StringStyle &style) {
  uint32_t begin = position;
  position += style.openingSize();
  if (style.hasFields()) {
    formatQuotes.push_back(style.quotes);
    if (formatQuotes.size() > limits::openFormattedStrings)
      fail("too-deeply-nested"_diag, begin, "f-strings nest more than ",
           limits::openFormattedStrings, " deep; name some of the inner ones");
    emit(Tok::FormatBegin, begin);
  }
  while (!rest().starts_with(style.quotes)) {
    if (atBrokenString(style)) {
      // In `f"{x"`, the quote that was meant to close opens another string.
      if (!style.hasFields() && !formatQuotes.empty() &&
          formatQuotes.back() == style.quotes)
        failUnclosedBracket();
      fail("unterminated-string"_diag, begin, "this string has no closing ",
           style.quotes, peek() ? " on its line" : "");
    }
    if (!style.hasFields())
      position += peek() == '\\' && peek(1) ? 2 : 1;
    else if (peek() == '{' && peek(1) != '{')
      lexField(style, 1);
    else if (peek() == '}' && peek(1) != '}')
      fail("bad-format-field"_diag, position,
           "this '}' closes no field; write '}}' for the character");
    else
      lexFormatText(style, /*doubledOpen=*/true, /*doubledClose=*/true);
  }
  if (!style.hasFields()) {
    position += style.quotes.size();
    return emit(Tok::String, begin);
  }
  formatQuotes.pop_back();
  emitNext(Tok::FormatEnd, style.quotes.size());
}

/// Reads up to a brace or the string's end. The flags say whether "{{" and
/// "}}" are text.
void Lexer::lexFormatText(const StringStyle &style, bool doubledOpen,
                          bool doubledClose) {
  uint32_t begin = position;
  bool inCharacterName = false;
  auto isBrace = [](char c) { return c == '{' || c == '}'; };
  while (!atBrokenString(style) && !rest().starts_with(style.quotes)) {
    if (!style.raw && rest().starts_with("\\N{")) {
      inCharacterName = true;
      position += 3;
    } else if (peek() == '}' && std::exchange(inCharacterName, false)) {
      ++position;
    } else if (!isBrace(peek())) {
      position += peek() == '\\' && peek(1) && !isBrace(peek(1)) ? 2 : 1;
    } else if (peek(1) == peek() &&
               (peek() == '{' ? doubledOpen : doubledClose)) {
      position += 2;
    } else {
      break;
    }
  }
  if (position != begin)
    emit(Tok::FormatText, begin);
}

/// `depth` counts this field and those whose formats hold it.
void Lexer::lexField(const StringStyle &style, unsigned depth) {
  constexpr unsigned deepest = 3;
  if (depth > deepest)
    fail("bad-format-field"_diag, position, "fields nest more than ", deepest,
         " deep in formats; build the format first");
  openBracket();
  emitNext(Tok::FieldBegin, 1);
  size_t level = brackets.size();
  for (skipBlanks();
       brackets.size() > level || (peek() != '}' && peek() != ':');
       skipBlanks())
    lexToken();

  if (peek() == ':') {
    emitNext(Tok::FieldColon, 1);
    // CPython takes "{{" for text only after a format's first field.
    bool afterField = false;
    for (lexFormatText(style, afterField, false); peek() == '{';
         lexFormatText(style, afterField, false)) {
      lexField(style, depth + 1);
      afterField = true;
    }
    if (peek() != '}')
      failUnclosedBracket();
  }
  closeBracket();
  emitNext(Tok::FieldEnd, 1);
}
