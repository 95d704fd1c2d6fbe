// Adjacent strings, and the fields of f-strings and t-strings.

#include "Grammar.h"
#include "LiteralValue.h"

using namespace kjit;
using namespace kjit::ast;

/// Collects the parts of a string, and merges the text between its fields.
class Parser::StringJoiner {
public:
  explicit StringJoiner(Parser &parser) : parser(parser) {}

  void addText(std::string_view more, uint32_t from, uint32_t to,
               bool withUPrefix = false) {
    if (!std::exchange(hasText, true)) {
      begin = from;
      hasUPrefix = withUPrefix;
    }
    end = to;
    text += more;
  }

  void addField(const Expr *field) {
    flush();
    parts.push_back(field);
  }

  Exprs takeParts() {
    flush();
    return parser.keep(parts);
  }

  const Expr *takeConstant(bool isBytes) {
    std::string_view kept = parser.keep(text);
    return parser.makeAt<Constant>(
        begin, end, isBytes ? Literal(Bytes{kept}) : Literal(Str{kept}),
        hasUPrefix);
  }

private:
  void flush() {
    if (!text.empty())
      parts.push_back(takeConstant(/*isBytes=*/false));
    text.clear();
    hasText = false;
  }

  Parser &parser;
  ListOf<Expr> parts;
  std::string text;
  uint32_t begin = 0;
  uint32_t end = 0;
  bool hasText = false;
  bool hasUPrefix = false;
};

const Expr *Parser::parseStrings() {
  uint32_t begin = here();
  StringStyle first = *StringStyle::of(textOf(peek()));
  StringJoiner joiner(*this);
  bool hasFields = false;
  while (at(Tok::String, Tok::FormatBegin)) {
    const Token &token = advance();
    std::string_view text = textOf(token);
    StringStyle style = *StringStyle::of(text);
    if (style.bytes != first.bytes || style.templated != first.templated)
      fail("invalid-string"_diag, token.begin, "cannot join ",
           style.bytes != first.bytes ? "bytes" : "a t-string",
           " and another kind of string; is a ',' missing?");
    if (style.hasFields()) {
      hasFields = true;
      parseFormatParts(style, joiner);
      expect(Tok::FormatEnd);
      continue;
    }
    bool hasUPrefix = text[0] == 'u';
    text.remove_prefix(style.openingSize());
    text.remove_suffix(style.quotes.size());
    joiner.addText(stringValue(text, token.begin + style.openingSize(), style),
                   token.begin, token.end, hasUPrefix);
  }
  if (first.templated)
    return make<TemplateStr>(begin, joiner.takeParts());
  if (hasFields)
    return make<JoinedStr>(begin, joiner.takeParts());
  return joiner.takeConstant(first.bytes);
}

void Parser::parseFormatParts(const StringStyle &style, StringJoiner &joiner) {
  while (at(Tok::FormatText, Tok::FieldBegin)) {
    if (at(Tok::FieldBegin)) {
      parseField(style, joiner);
      continue;
    }
    const Token &token = advance();
    std::string text = stringValue(textOf(token), token.begin, style);
    if (!text.empty())
      joiner.addText(text, token.begin, token.end);
  }
}

/// The source between the tokens at two indices.
std::string Parser::textWithoutComments(size_t opener, size_t stop) const {
  std::string text;
  for (size_t index = opener + 1; index <= stop; ++index) {
    const Token &token = input.tokens[index];
    llvm::StringRef gap = llvm::StringRef(tree.file.text())
                              .slice(input.tokens[index - 1].end, token.begin);
    while (!gap.empty()) {
      auto [blanks, comment] = gap.split('#');
      text += blanks;
      gap = comment.substr(comment.find('\n'));
    }
    if (index != stop)
      text += textOf(token);
  }
  return text;
}

int Parser::parseConversion() {
  if (!consume(Tok::Exclamation))
    return -1;
  uint32_t place = lastEnd;
  Identifier name = at(Tok::Name) && here() == place ? parseIdentifier() : "";
  if (name != "s" && name != "r" && name != "a")
    fail("bad-format-field"_diag, place,
         "expected 's', 'r' or 'a' right after the '!'");
  return name[0];
}

void Parser::parseField(const StringStyle &style, StringJoiner &joiner) {
  Nested nested(*this);
  size_t opener = cursor;
  uint32_t begin = advance().begin;
  const Expr *value = parseYieldOrExpressions();
  size_t afterValue = cursor;
  bool showsSource = consume(Tok::Equal);
  if (showsSource)
    joiner.addText(textWithoutComments(opener, cursor), begin + 1, here());
  int conversion = parseConversion();

  const Expr *format = nullptr;
  if (at(Tok::FieldColon)) {
    uint32_t colon = advance().begin;
    StringStyle formatStyle = style;
    formatStyle.formatted = true;
    formatStyle.templated = false;
    StringJoiner parts(*this);
    parseFormatParts(formatStyle, parts);
    format = make<JoinedStr>(colon, parts.takeParts());
  }
  expect(Tok::FieldEnd, "to close the field");

  if (showsSource && conversion < 0 && !format)
    conversion = 'r';
  if (!style.templated)
    return joiner.addField(
        make<FormattedValue>(begin, value, conversion, format));
  Str source{keep(textWithoutComments(opener, afterValue))};
  joiner.addField(
      make<Interpolation>(begin, value, source, conversion, format));
}
