// Numbers on the command line.

#ifndef KJIT_TOOLS_KJIT_NUMBERS_H
#define KJIT_TOOLS_KJIT_NUMBERS_H

#include "kjit/Types/Scalar.h"

#include <vector>

namespace kjit::command {

/// Reads a number as Python prints it: True, -3, 0xff, 2.5e-3, inf, (1+2j).
/// It is a bool, int64, float64 or complex128, or a uint64 if only that holds
/// it. Throws `Error` for a number that none of them holds.
std::optional<Scalar> parseNumber(std::string_view text);

/// Reads "4,5" or "4, 5". Empty text is an empty list.
std::optional<std::vector<int64_t>> parseIntegers(std::string_view text);

} // namespace kjit::command

#endif // KJIT_TOOLS_KJIT_NUMBERS_H
