#ifndef KJIT_LIB_SYNTAX_LEXER_H
#define KJIT_LIB_SYNTAX_LEXER_H

#include "Fault.h"
#include "Token.h"

namespace kjit::ast {

inline constexpr DiagnosticName tooManyTokens = "source-too-large"_diag;

struct Tokens {
  /// Ends in `End`. Brackets match, unless an `Invalid` comes just before it.
  std::vector<Token> tokens;
  /// One for each `Invalid` token, keyed by that token's index.
  std::vector<std::pair<size_t, Fault>> faults;
};

/// Whether a line that starts with `text` starts a function or a class at the
/// top level. After any error, that is where the code makes sense again.
bool startsDefinition(std::string_view text);

/// Splits text into tokens. A fault becomes a token too, so that the parser
/// reports all errors in their order.
class Lexer {
public:
  /// Starts at the offset `start`, as if a line began there.
  static Tokens tokenize(std::string_view text, uint32_t start);

private:
  /// A line's indentation must compare alike for two widths of a tab.
  struct Indentation {
    unsigned wideTabs = 0;
    unsigned narrowTabs = 0;
  };

  Lexer(std::string_view text, uint32_t start) : text(text), position(start) {}

  /// The text holds no null, so that stands for its end.
  char peek(uint32_t ahead = 0) const {
    return position + ahead < text.size() ? text[position + ahead] : '\0';
  }
  std::string_view rest() const { return text.substr(position); }
  void emit(Tok kind, uint32_t begin);
  void countTokens(size_t count);
  void emitNext(Tok kind, uint32_t size) {
    position += size;
    emit(kind, position - size);
  }
  void emitFault(const Fault &fault);
  std::string_view wordAhead() const;

  void lexLine();
  Indentation measureIndentation();
  void applyIndentation(Indentation indentation);
  void joinLines();
  void skipBlanks();
  void lexToken();
  void lexWord();
  void lexPunctuation();
  void openBracket();
  void closeBracket();
  [[noreturn]] void failUnclosedBracket() const;

  void lexNumber();
  bool skipDigits(unsigned radix);
  void lexString(const StringStyle &style);
  void lexFormatText(const StringStyle &style, bool doubledOpen,
                     bool doubledClose);
  void lexField(const StringStyle &style, unsigned depth);
  bool atBrokenString(const StringStyle &style) const;

  std::string_view text;
  uint32_t position;
  Tokens result;
  size_t tokensCounted = 0;
  std::vector<Indentation> indents{1};
  /// The offsets of the open brackets, those of fields included.
  std::vector<uint32_t> brackets;
  /// The quotes of the open f-strings and t-strings.
  std::vector<std::string_view> formatQuotes;
};

} // namespace kjit::ast

#endif // KJIT_LIB_SYNTAX_LEXER_H
