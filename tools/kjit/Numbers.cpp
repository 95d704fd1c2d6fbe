#include "Numbers.h"

#include "kjit/Support/Diagnostics.h"
#include "kjit/Syntax/ParseLiteral.h"

#include <cctype>
#include <charconv>

using namespace kjit;
using namespace kjit::command;

/// A shell's loops pad numbers with zeros, as in 007, which Python refuses.
static std::string withoutPadding(std::string text) {
  size_t first = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  while (text[first] == '0' && std::isdigit(uint8_t(text[first + 1])))
    text.erase(first, 1);
  return text;
}

std::optional<Scalar> command::parseNumber(std::string_view text) {
  if (text == "true" || text == "false")
    return Scalar::ofBool(text == "true");
  // Python would skip the rest as a comment.
  if (text.find('#') != text.npos)
    return std::nullopt;
  try {
    PlainValue value = parseLiteral(withoutPadding(std::string(text)));
    return value.kind == PlainValue::Kind::Number ? std::optional(value.number)
                                                  : std::nullopt;
  } catch (const Error &error) {
    if (error.diagnostics().front().name.text == "number-out-of-range")
      throw;
    return std::nullopt;
  }
}

std::optional<std::vector<int64_t>>
command::parseIntegers(std::string_view text) {
  std::vector<int64_t> values;
  while (!text.empty()) {
    if (!values.empty()) {
      size_t next = text.find_first_not_of(' ', 1);
      if (text[0] != ',' || next == text.npos)
        return std::nullopt;
      text.remove_prefix(next);
    }
    auto [end, status] =
        std::from_chars(text.begin(), text.end(), values.emplace_back());
    if (status != std::errc())
      return std::nullopt;
    text = {end, text.end()};
  }
  return values;
}
