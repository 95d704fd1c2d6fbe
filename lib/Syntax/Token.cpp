#include "Token.h"

#include "llvm/ADT/StringMap.h"

using namespace kjit;
using namespace kjit::ast;

std::string_view ast::describe(Tok kind) {
  static constexpr std::string_view table[] = {
#define KJIT_TOKEN(Kind, words) words,
#include "Tokens.def"
  };
  return table[size_t(kind)];
}

std::optional<Tok> ast::fixedToken(std::string_view text) {
  static const llvm::StringMap<Tok> table = {
#define KJIT_FIXED(Kind, text) {text, Tok::Kind},
#include "Tokens.def"
  };
  auto found = table.find(text);
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Operator> ast::binaryOperator(Tok kind) {
  switch (kind) {
#define KJIT_OPERATOR(Kind, text, op)                                          \
  case Tok::Kind:                                                              \
    return Operator::op;
#include "Tokens.def"
  default:
    return std::nullopt;
  }
}

std::optional<StringStyle> StringStyle::of(std::string_view text) {
  size_t size = text.substr(0, 3).find_first_of("'\"");
  if (size == std::string_view::npos)
    return std::nullopt;
  static constexpr std::string_view prefixes[] = {
      "", "r", "u", "b", "br", "rb", "f", "fr", "rf", "t", "tr", "rt"};
  std::string prefix = llvm::StringRef(text).take_front(size).lower();
  if (!llvm::is_contained(prefixes, prefix))
    return std::nullopt;
  auto has = [&](char letter) { return llvm::is_contained(prefix, letter); };
  std::string_view three = text.substr(size, 3);
  bool isTriple = three == "'''" || three == R"(""")";
  return StringStyle{has('r'), has('b'), has('f'),
                     has('t'), size,     isTriple ? three : three.substr(0, 1)};
}
