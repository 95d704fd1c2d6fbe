// What the parser refuses, so that no input exhausts time or the stack.

#ifndef KJIT_SYNTAX_LIMITS_H
#define KJIT_SYNTAX_LIMITS_H

#include <cstddef>

namespace kjit::ast::limits {

inline constexpr size_t sourceBytes = size_t(16) << 20;

/// Each may cost 200 bytes by the time its name is bound. A name that is not
/// ASCII counts once for each byte, for the time that normalising it takes.
inline constexpr size_t tokens = 2'000'000;

/// CPython's own limits: open brackets, indented blocks, f-strings within
/// f-strings, and the digits of a decimal integer.
inline constexpr unsigned openBrackets = 200;
inline constexpr unsigned indentedBlocks = 99;
inline constexpr unsigned openFormattedStrings = 149;
inline constexpr unsigned decimalDigits = 4300;

/// The bytes of a name that is not ASCII. Normalising one takes quadratic time.
inline constexpr size_t unicodeNameBytes = 512;

/// How deeply the parser recurses: about once for each bracket, block,
/// lambda, and operand to the right of an operator.
inline constexpr unsigned nesting = 500;

/// The most nodes on a path from a tree's top to a leaf. Each link of a chain
/// of operators, attributes, calls or `elif`s is one.
inline constexpr unsigned treeHeight = 2000;

/// The most errors that one parse reports.
inline constexpr unsigned errors = 20;

/// Enough stack to parse and dump any input in an optimised build.
inline constexpr size_t stackBytes = size_t(1) << 20;

} // namespace kjit::ast::limits

#endif // KJIT_SYNTAX_LIMITS_H
