#ifndef KJIT_LIB_SYNTAX_UNICODE_H
#define KJIT_LIB_SYNTAX_UNICODE_H

#include <optional>
#include <string>
#include <string_view>

namespace kjit::ast {

inline bool isAscii(char byte) { return (byte & 0x80) == 0; }

/// Removes the first character from valid UTF-8, in which surrogates may occur.
char32_t takeCharacter(std::string_view &text);
void appendCharacter(std::string &text, char32_t character);

/// The offset of the first byte that is not strict UTF-8.
std::optional<size_t> findInvalidUtf8(std::string_view text);

/// The offset of the first character that cannot stand there in an identifier.
std::optional<size_t> findInvalidInIdentifier(std::string_view text);

std::string toNfkc(std::string_view text);

/// The character that `\N{name}` stands for.
std::optional<char32_t> characterNamed(std::string_view name);

/// "'$' (U+0024)", or only the number for a character that cannot be seen.
std::string describeCharacter(char32_t character);

/// The start of `text`, short enough for a message.
std::string abbreviate(std::string_view text);

} // namespace kjit::ast

#endif // KJIT_LIB_SYNTAX_UNICODE_H
