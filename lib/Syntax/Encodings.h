#ifndef KJIT_LIB_SYNTAX_ENCODINGS_H
#define KJIT_LIB_SYNTAX_ENCODINGS_H

#include <string_view>

namespace kjit::ast {

/// What `iconv` calls the encoding that Python calls `name`; null if kjit does
/// not read it.
const char *findIconvName(std::string_view name);

} // namespace kjit::ast

#endif // KJIT_LIB_SYNTAX_ENCODINGS_H
