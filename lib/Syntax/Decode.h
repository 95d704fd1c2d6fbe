// The one place where bytes become source text.

#ifndef KJIT_LIB_SYNTAX_DECODE_H
#define KJIT_LIB_SYNTAX_DECODE_H

#include "kjit/Support/Source.h"

namespace kjit::ast {

/// The bytes of a file. It stops soon after `limits::sourceBytes`.
std::string readSourceBytes(const std::string &path);

/// Follows the byte order mark or the coding line, as CPython does.
SourceFile decodeFile(std::string name, std::string_view bytes);

/// For text that is UTF-8 whatever its comments say.
SourceFile decodeUtf8(std::string name, std::string_view bytes);

} // namespace kjit::ast

#endif // KJIT_LIB_SYNTAX_DECODE_H
