#ifndef KJIT_SUPPORT_TEXT_H
#define KJIT_SUPPORT_TEXT_H

#include <locale>
#include <sstream>
#include <string>
#include <string_view>

namespace kjit {

/// The parts as one string, each printed with `<<`.
template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  (out << ... << parts);
  return std::move(out).str();
}

template <typename Range>
std::string join(const Range &items, std::string_view separator = ", ") {
  std::string text;
  std::string_view before;
  for (const auto &item : items) {
    text += concat(before, item);
    before = separator;
  }
  return text;
}

/// "1 argument", "2 arguments".
inline std::string counted(size_t count, std::string_view noun) {
  return concat(count, " ", noun, count == 1 ? "" : "s");
}

/// Whether a byte of UTF-8 continues a character rather than starting one.
inline bool isContinuationByte(char byte) { return (byte & 0xC0) == 0x80; }

} // namespace kjit

#endif // KJIT_SUPPORT_TEXT_H
