#ifndef KJIT_LIB_SYNTAX_TOKEN_H
#define KJIT_LIB_SYNTAX_TOKEN_H

#include "kjit/Syntax/AST.h"

namespace kjit::ast {

enum class Tok : uint8_t {
#define KJIT_TOKEN(Kind, words) Kind,
#include "Tokens.def"
};

struct Token {
  Tok kind;
  uint32_t begin;
  uint32_t end;
};

/// Words for a message: "a name", "'while'".
std::string_view describe(Tok kind);

/// The keyword or punctuation that is spelled `text`.
std::optional<Tok> fixedToken(std::string_view text);

std::optional<Operator> binaryOperator(Tok kind);

/// What the letters and quotes that open a string say.
struct StringStyle {
  bool raw = false;
  bool bytes = false;
  bool formatted = false;
  bool templated = false;
  size_t prefixSize = 0;
  /// One quotation mark or three.
  std::string_view quotes;

  /// The style of the string at the start of `text`, if one starts there.
  static std::optional<StringStyle> of(std::string_view text);

  bool hasFields() const { return formatted || templated; }
  size_t openingSize() const { return prefixSize + quotes.size(); }
};

} // namespace kjit::ast

#endif // KJIT_LIB_SYNTAX_TOKEN_H
