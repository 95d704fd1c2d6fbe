#include "Numbers.h"

#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

#include <charconv>

using namespace kjit;
using namespace kjit::command;

/// Removes a leading sign, and says whether it was a minus.
static bool takeSign(std::string_view &text) {
  bool isNegative = text.starts_with('-');
  if (isNegative || text.starts_with('+'))
    text.remove_prefix(1);
  return isNegative;
}

static std::optional<Scalar> parseInteger(std::string_view text) {
  std::string_view digits = text;
  bool isNegative = takeSign(digits);
  int base = digits.starts_with("0x") || digits.starts_with("0X") ? 16 : 10;
  if (base == 16)
    digits.remove_prefix(2);
  uint64_t size = 0;
  auto [end, status] =
      std::from_chars(digits.begin(), digits.end(), size, base);
  if (status == std::errc::invalid_argument || end != digits.end())
    return std::nullopt;

  constexpr uint64_t signBit = uint64_t(1) << 63;
  if (status != std::errc() || (isNegative && size > signBit))
    throw Error("number-out-of-range"_diag,
                concat("the integer ", text,
                       " does not fit 64 bits; a float needs a decimal point"));
  if (isNegative)
    return Scalar::ofInt64(int64_t(0 - size));
  return Scalar::ofInteger(size < signBit ? dtype::int64 : dtype::uint64,
                           int64_t(size));
}

static std::optional<double> parseFloat(std::string_view text) {
  std::string_view digits = text;
  bool isNegative = takeSign(digits);
  double size = 0;
  auto [end, status] = std::from_chars(digits.begin(), digits.end(), size);
  if (status == std::errc::invalid_argument || end != digits.end() ||
      digits.starts_with('-'))
    return std::nullopt;
  if (status != std::errc())
    throw Error("number-out-of-range"_diag,
                concat(text, " is outside the range of float64"));
  return isNegative ? -size : size;
}

/// `text` is "1+2" or "2": the final "j" is gone.
static std::optional<Scalar> parseComplex(std::string_view text) {
  size_t split = 0;
  for (size_t i = 1; i < text.size(); ++i) {
    bool isInExponent = text[i - 1] == 'e' || text[i - 1] == 'E';
    if ((text[i] == '+' || text[i] == '-') && !isInExponent)
      split = i;
  }
  std::optional<double> real = split ? parseFloat(text.substr(0, split)) : 0.0;
  std::optional<double> imag = parseFloat(text.substr(split));
  if (!real || !imag)
    return std::nullopt;
  return Scalar::ofFloat(dtype::complex128, *real, *imag);
}

std::optional<Scalar> command::parseNumber(std::string_view text) {
  if (text.starts_with('(') && text.ends_with(')'))
    text = text.substr(1, text.size() - 2);
  if (text == "True" || text == "true")
    return Scalar::ofBool(true);
  if (text == "False" || text == "false")
    return Scalar::ofBool(false);
  if (text.ends_with('j'))
    return parseComplex(text.substr(0, text.size() - 1));
  if (std::optional<Scalar> integer = parseInteger(text))
    return integer;
  if (std::optional<double> real = parseFloat(text))
    return Scalar::ofFloat(dtype::float64, *real);
  return std::nullopt;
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
