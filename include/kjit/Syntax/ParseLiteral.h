#ifndef KJIT_SYNTAX_PARSELITERAL_H
#define KJIT_SYNTAX_PARSELITERAL_H

#include "kjit/Types/PlainValue.h"

namespace kjit {

/// Reads what Python's `repr` writes for None, numbers, strings, tuples, lists
/// and dicts, `inf` and `nanj` among them. A number is a bool, an int64, a
/// float64 or a complex128, or a uint64 if only that holds it.
///
/// Throws `Error`: "number-out-of-range" for a number that none of them holds,
/// and another for text that is no such literal.
KJIT_EXPORT PlainValue parseLiteral(std::string_view text);

} // namespace kjit

#endif // KJIT_SYNTAX_PARSELITERAL_H
