// Decides whether merging threads pays, and which to merge.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_THREADS_MERGECHOICE_H
#define KJIT_LIB_DIALECT_TRANSFORMS_THREADS_MERGECHOICE_H

#include "CommonPath.h"
#include "kjit/Dialect/Analysis/Accesses.h"

namespace kjit::kj {

/// Past these on its path, a thread has enough to do as it is.
inline constexpr uint64_t maxMergedInstructions = 400;
inline constexpr unsigned maxMergedAccesses = 80;

/// It sets only `factor`, `axis` and `takesNeighbours`.
std::optional<ThreadMapping> chooseMerge(FuncOp kernel, const CommonPath &path,
                                         const Dependence &dependence,
                                         Formulas &formulas);

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_THREADS_MERGECHOICE_H
