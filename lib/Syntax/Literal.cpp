#include "kjit/Syntax/Literal.h"

#include "Unicode.h"
#include "kjit/Support/Text.h"
#include "kjit/Syntax/Limits.h"
#include "kjit/Types/Scalar.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace kjit;
using namespace kjit::ast;

static std::string hexDigits(uint64_t value, size_t count) {
  std::string digits = llvm::utohexstr(value, /*LowerCase=*/true);
  return std::string(count - digits.size(), '0') + digits;
}

static std::string quoted(std::string_view text, bool isUtf8) {
  llvm::StringRef whole = text;
  char quote = whole.contains('\'') && !whole.contains('"') ? '"' : '\'';
  std::string result(1, quote);
  while (!text.empty()) {
    char32_t c = uint8_t(text[0]);
    if (isUtf8)
      c = takeCharacter(text);
    else
      text.remove_prefix(1);

    if (c == char32_t(quote) || c == '\\')
      result += {'\\', char(c)};
    else if (c == '\n' || c == '\r' || c == '\t')
      result += c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t";
    else if (c >= ' ' && c <= '~')
      result += char(c);
    else if (c <= 0xFF)
      result += "\\x" + hexDigits(c, 2);
    else
      result += c <= 0xFFFF ? "\\u" + hexDigits(c, 4) : "\\U" + hexDigits(c, 8);
  }
  return result + quote;
}

static std::string show(None) { return "None"; }
static std::string show(Ellipsis) { return "Ellipsis"; }
static std::string show(bool value) { return value ? "True" : "False"; }
static std::string show(Str value) { return quoted(value.text, true); }
static std::string show(Bytes value) { return "b" + quoted(value.data, false); }

static std::string show(double value) {
  return concat(Scalar::ofFloat(dtype::float64, value));
}

static std::string show(Imaginary value) {
  std::string digits = show(value.value);
  if (digits.ends_with(".0"))
    digits.resize(digits.size() - 2);
  return digits + "j";
}

static std::string show(Integer value) {
  // Decimal takes quadratic time.
  llvm::APInt number = value.asAPInt();
  if (number.getActiveBits() <= limits::decimalDigits * std::log2(10.0) + 1)
    return llvm::toString(number, 10, /*Signed=*/false);
  std::string text = "0x" + llvm::utohexstr(value.words.back(), true);
  for (uint64_t word : llvm::reverse(value.words.drop_back()))
    text += hexDigits(word, 16);
  return text;
}

std::string ast::repr(const Literal &value) {
  return std::visit([](auto held) { return show(held); }, value);
}
