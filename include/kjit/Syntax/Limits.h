// What the parser refuses, so that no input exhausts time or the stack.

#ifndef KJIT_SYNTAX_LIMITS_H
#define KJIT_SYNTAX_LIMITS_H

#include <cstddef>

namespace kjit::ast::limits {

inline constexpr size_t sourceBytes = size_t(16) << 20;

/// CPython's own limits: open brackets, indented blocks, f-strings within
/// f-strings, and the digits of a decimal integer.
inline constexpr unsigned openBrackets = 200;
inline constexpr unsigned indentedBlocks = 99;
inline constexpr unsigned openFormattedStrings = 149;
inline constexpr unsigned decimalDigits = 4300;

/// How deeply the parser recurses: about once for each bracket, block,
/// lambda, and operand to the right of an operator.
inline constexpr unsigned nesting = 500;

/// The most nodes on a path from a tree's top to a leaf. Each link of a chain
/// of operators, attributes, calls or `elif`s is one.
inline constexpr unsigned treeHeight = 2000;

/// The parser stops after this many errors.
inline constexpr unsigned errors = 20;

} // namespace kjit::ast::limits

#endif // KJIT_SYNTAX_LIMITS_H
