#include "Unicode.h"

#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"
#include "kjit/Syntax/Identifiers.h"
#include "kjit/Syntax/Limits.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Unicode.h"

#include <bit>
#include <cstdlib>
#include <memory>
#include <utf8proc.h>

using namespace kjit;

char32_t ast::takeCharacter(std::string_view &text) {
  auto lead = uint8_t(text[0]);
  int leadingOnes = std::countl_one(lead);
  size_t size = std::max(leadingOnes, 1);
  char32_t character = lead & (0x7F >> leadingOnes);
  for (char byte : text.substr(1, size - 1))
    character = character << 6 | (byte & 0x3F);
  text.remove_prefix(size);
  return character;
}

void ast::appendCharacter(std::string &text, char32_t character) {
  utf8proc_uint8_t bytes[4];
  text.append(bytes, bytes + utf8proc_encode_char(int32_t(character), bytes));
}

std::optional<size_t> ast::findInvalidUtf8(std::string_view text) {
  const llvm::UTF8 *begin = llvm::StringRef(text).bytes_begin();
  const llvm::UTF8 *at = begin;
  if (llvm::isLegalUTF8String(&at, begin + text.size()))
    return std::nullopt;
  return at - begin;
}

std::string ast::toNfkc(std::string_view text) {
  utf8proc_uint8_t *result = nullptr;
  utf8proc_ssize_t size = utf8proc_map(
      llvm::StringRef(text).bytes_begin(), utf8proc_ssize_t(text.size()),
      &result,
      utf8proc_option_t(UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT));
  std::unique_ptr<void, void (*)(void *)> owner(result, std::free);
  if (size < 0)
    throw InternalError(concat("cannot normalise: ", utf8proc_errmsg(size)));
  return {result, result + size};
}

std::string ast::normalisedName(std::string_view text) {
  return text.size() > limits::unicodeNameBytes || findInvalidUtf8(text)
             ? std::string(text)
             : toNfkc(text);
}

/// ID_Start or ID_Continue of Unicode's annex 31, and the underscore.
static bool hasIdProperty(char32_t character, bool isFirst) {
  switch (character) {
  case 0x2E2F: // A letter, but reserved for the syntax of patterns.
    return false;
  case '_':
  case 0x1885: // Other_ID_Start
  case 0x1886:
  case 0x2118:
  case 0x212E:
    return true;
  case 0x00B7: // Other_ID_Continue
  case 0x0387:
  case 0x19DA:
  case 0x200C:
  case 0x200D:
  case 0x30FB:
  case 0xFF65:
    return !isFirst;
  }
  switch (utf8proc_category(int32_t(character))) {
  case UTF8PROC_CATEGORY_LU:
  case UTF8PROC_CATEGORY_LL:
  case UTF8PROC_CATEGORY_LT:
  case UTF8PROC_CATEGORY_LM:
  case UTF8PROC_CATEGORY_LO:
  case UTF8PROC_CATEGORY_NL:
    return true;
  case UTF8PROC_CATEGORY_MN:
  case UTF8PROC_CATEGORY_MC:
  case UTF8PROC_CATEGORY_ND:
  case UTF8PROC_CATEGORY_PC:
    return !isFirst;
  default: // Ethiopic digits are Other_ID_Continue too.
    return !isFirst && character >= 0x1369 && character <= 0x1371;
  }
}

/// XID_Start or XID_Continue: the ID property survives normalisation.
static bool hasXidProperty(char32_t character, bool isFirst) {
  if (!hasIdProperty(character, isFirst))
    return false;
  std::string text;
  ast::appendCharacter(text, character);
  text = ast::toNfkc(text);
  for (std::string_view rest = text; !rest.empty(); isFirst = false)
    if (!hasIdProperty(ast::takeCharacter(rest), isFirst))
      return false;
  return true;
}

std::optional<size_t> ast::findInvalidInIdentifier(std::string_view text) {
  for (std::string_view rest = text; !rest.empty();) {
    size_t offset = text.size() - rest.size();
    if (!hasXidProperty(takeCharacter(rest), offset == 0))
      return offset;
  }
  return std::nullopt;
}

std::optional<char32_t> ast::characterNamed(std::string_view name) {
  return llvm::sys::unicode::nameToCodepointStrict(
      llvm::StringRef(name).upper());
}

std::string ast::describeCharacter(char32_t character) {
  std::string digits = llvm::utohexstr(character);
  std::string number = concat(
      "U+", std::string(4 - std::min<size_t>(digits.size(), 4), '0'), digits);
  if (!llvm::sys::unicode::isPrintable(int(character)))
    return number;
  std::string text;
  appendCharacter(text, character);
  return concat("'", text, "' (", number, ")");
}

std::string ast::abbreviate(std::string_view text) {
  size_t size = std::min({text.size(), text.find('\n'), size_t(60)});
  while (size < text.size() && isContinuationByte(text[size]))
    ++size;
  return concat(text.substr(0, size), size < text.size() ? "..." : "");
}
