#ifndef KJIT_SYNTAX_IDENTIFIERS_H
#define KJIT_SYNTAX_IDENTIFIERS_H

#include <string>
#include <string_view>

namespace kjit::ast {

/// A name from outside the source, as the tree would hold it: Python takes
/// all spellings with one NFKC form for one name. Any other text is unchanged.
std::string normalisedName(std::string_view text);

} // namespace kjit::ast

#endif // KJIT_SYNTAX_IDENTIFIERS_H
