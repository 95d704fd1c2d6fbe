// Bounds the time and the memory that Sema may take, whatever shape the input
// has. Work is counted, not timed, so every machine refuses the same programs.

#ifndef KJIT_LIB_SEMA_EFFORT_H
#define KJIT_LIB_SEMA_EFFORT_H

#include "kjit/Sema/Type.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace kjit::sema::effort {

/// Runs `work` with `limits::steps` to spend, unless it is part of other such
/// work. Running out passes every handler of errors on its way here, and only
/// then becomes an `Error`.
void limit(llvm::function_ref<void()> work);

/// A step stands for about a microsecond, or for the memory of one new type.
void spend(size_t steps, SourceRange where);
/// For where nothing may be thrown. The next `spend` will notice.
void owe(size_t steps);

/// The steps for a copy that stays, and for one that is soon dropped.
size_t toKeep(const Type &type);
size_t toRead(const Type &type);
/// For a quick look at each of `count` things.
inline size_t toScan(size_t count) { return count / 64; }
/// For throwing an error, and wording it.
inline constexpr size_t toFail = 20;

} // namespace kjit::sema::effort

#endif // KJIT_LIB_SEMA_EFFORT_H
