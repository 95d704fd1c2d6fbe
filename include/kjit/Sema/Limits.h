// What type inference refuses, so that no input exhausts time or the stack.

#ifndef KJIT_SEMA_LIMITS_H
#define KJIT_SEMA_LIMITS_H

#include <cstddef>
#include <cstdint>

namespace kjit::sema::limits {

/// Expressions, statements, calls and constants being worked on at once.
inline constexpr unsigned nesting = 10'000;
/// Enough for that.
inline constexpr unsigned stackBytes = 256U << 20;

/// The work for one kernel, or for one question about a module. See Effort.h.
inline constexpr size_t steps = 3'000'000;
/// The names and literals of one statement, those of its blocks excepted.
inline constexpr size_t terms = 20'000;

/// Device functions calling each other.
inline constexpr unsigned callDepth = 2'000;
/// Functions times their sets of argument types.
inline constexpr unsigned specializations = 20'000;
/// Sets of argument types that one function may reach by calling itself.
inline constexpr unsigned recursiveInstances = 64;
/// How often a recursive function's result may widen.
inline constexpr unsigned recursiveRounds = 16;
/// The turns of all the unrolled loops of one function.
inline constexpr unsigned unrolledBodies = 10'000;
/// The items of a tuple, those of tuples within it included. Parameters and
/// fields count as such.
inline constexpr size_t tupleItems = 4'096;
/// Tuples within tuples: in a value, and in a type that a signature spells.
/// Both are printed and destroyed on the caller's stack, however small.
inline constexpr unsigned tupleDepth = 200;
inline constexpr unsigned typeDepth = 64;
inline constexpr unsigned arrayRank = 32;
/// Diagnostics of each severity reported in one run.
inline constexpr size_t diagnostics = 50;

/// What every GPU gives a thread.
inline constexpr int64_t localBytes = 512 << 10;

} // namespace kjit::sema::limits

#endif // KJIT_SEMA_LIMITS_H
