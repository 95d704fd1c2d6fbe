#include "LiteralValue.h"

#include "Fault.h"
#include "Unicode.h"
#include "kjit/Syntax/Limits.h"

#include "llvm/ADT/StringExtras.h"

#include <clocale>
#include <cstdlib>

using namespace kjit;
using namespace kjit::ast;
using llvm::StringRef;

unsigned ast::radixOf(std::string_view text) {
  if (text.size() < 2 || text[0] != '0')
    return 10;
  char letter = llvm::toLower(text[1]);
  return letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
}

/// Rounds correctly, to infinity and zero too, in any locale of the process.
static double floatValue(const std::string &digits) {
  static locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  return strtod_l(digits.c_str(), nullptr, plain);
}

/// For a radix that is a power of two, in linear time: these have no limit.
static llvm::APInt packDigits(StringRef digits, unsigned radix) {
  unsigned digitBits = llvm::Log2_32(radix);
  llvm::APInt value(digits.size() * digitBits, 0);
  for (auto [index, digit] : llvm::enumerate(llvm::reverse(digits)))
    value.insertBits(llvm::hexDigitValue(digit), index * digitBits, digitBits);
  return value;
}

static llvm::APInt decimalValue(StringRef digits, uint32_t offset) {
  StringRef significant = digits.ltrim('0');
  if (significant.empty())
    return llvm::APInt();
  if (significant.size() != digits.size())
    fail("invalid-number"_diag, offset,
         "a decimal integer cannot start with 0; write 0o for octal");
  if (digits.size() > limits::decimalDigits)
    fail("invalid-number"_diag, offset, "a decimal integer has at most ",
         limits::decimalDigits, " digits; write it in hexadecimal");
  // APInt's own reader multiplies once for each digit.
  constexpr size_t digitsInWord = 19;
  llvm::APInt value(llvm::APInt::getSufficientBitsNeeded(digits, 10), 0);
  for (; !digits.empty(); digits = digits.substr(digitsInWord)) {
    uint64_t word = 0;
    uint64_t scale = 1;
    for (char digit : digits.take_front(digitsInWord)) {
      word = word * 10 + (digit - '0');
      scale *= 10;
    }
    value *= scale;
    value += word;
  }
  return value;
}

Literal ast::numberValue(std::string_view text, uint32_t offset,
                         llvm::BumpPtrAllocator &arena) {
  std::string digits = StringRef(text).lower();
  std::erase(digits, '_');
  unsigned radix = radixOf(text);
  if (digits.back() == 'j')
    return Imaginary{floatValue(digits)};
  if (radix == 10 && digits.find_first_of(".e") != std::string::npos)
    return floatValue(digits);
  llvm::APInt value = radix == 10 ? decimalValue(digits, offset)
                                  : packDigits(digits.substr(2), radix);
  return Integer{
      llvm::ArrayRef(value.getRawData(), value.getActiveWords()).copy(arena)};
}

/// Takes the number in an escape such as `\u20ac` from `rest`.
static char32_t takeHex(StringRef &rest, size_t count, uint32_t place) {
  StringRef digits = rest.substr(1, count);
  uint32_t value = 0;
  if (digits.size() < count || digits.getAsInteger(16, value))
    fail("invalid-escape"_diag, place, "'\\", rest[0], "' needs ", count,
         " hexadecimal digits; write '\\\\' for a backslash");
  if (value > 0x10FFFF)
    fail("invalid-escape"_diag, place, "Unicode ends at U+10FFFF");
  rest = rest.drop_front(1 + count);
  return value;
}

static char32_t takeNamed(StringRef &rest, uint32_t place) {
  if (!rest.consume_front("N{") || !rest.contains('}'))
    fail("invalid-escape"_diag, place,
         "'\\N' needs a character's name in braces; write '\\\\' for a "
         "backslash");
  StringRef name;
  std::tie(name, rest) = rest.split('}');
  std::optional<char32_t> character = characterNamed(name);
  if (!character)
    fail("invalid-escape"_diag, place,
         "no Unicode character has the full name '", abbreviate(name),
         "'; write its number, as in '\\u00a0'");
  return *character;
}

/// Takes what follows a backslash. An unknown escape is a plain backslash.
static char32_t takeEscape(StringRef &rest, bool inBytes, uint32_t place) {
  constexpr StringRef letters = "\\'\"abfnrtv";
  constexpr StringRef meanings = "\\'\"\a\b\f\n\r\t\v";
  char letter = rest.empty() ? '\0' : rest[0];
  if (size_t index = letters.find(letter); index != StringRef::npos) {
    rest = rest.drop_front();
    return meanings[index];
  }
  StringRef octal = rest.take_front(3).take_while(
      [](char c) { return c >= '0' && c <= '7'; });
  if (uint32_t value = 0; !octal.getAsInteger(8, value)) {
    rest = rest.drop_front(octal.size());
    return value;
  }
  if (letter == 'x')
    return takeHex(rest, 2, place);
  if (!inBytes && (letter == 'u' || letter == 'U'))
    return takeHex(rest, letter == 'u' ? 4 : 8, place);
  if (!inBytes && letter == 'N')
    return takeNamed(rest, place);
  return '\\';
}

std::string ast::stringValue(std::string_view text, uint32_t offset,
                             const StringStyle &style) {
  std::string value;
  for (StringRef rest = text; !rest.empty();) {
    uint32_t place = offset + (text.size() - rest.size());
    char byte = rest[0];
    rest = rest.drop_front();
    if (style.bytes && !isAscii(byte))
      fail("invalid-string"_diag, place,
           "a bytes literal holds only ASCII; write other bytes as '\\xff'");
    if (byte != '\\' || style.raw) {
      value += byte;
      if (style.hasFields() && (byte == '{' || byte == '}'))
        rest = rest.substr(1);
    } else if (rest.consume_front("\n")) {
      continue;
    } else if (style.bytes) {
      value += char(takeEscape(rest, true, place));
    } else {
      appendCharacter(value, takeEscape(rest, false, place));
    }
  }
  return value;
}
