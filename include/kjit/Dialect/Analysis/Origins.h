#ifndef KJIT_DIALECT_ANALYSIS_ORIGINS_H
#define KJIT_DIALECT_ANALYSIS_ORIGINS_H

#include "kjit/Dialect/IR/Facts.h"

#include "llvm/ADT/SparseBitVector.h"

namespace kjit::kj {

/// Which memory each array in a module may be a view of.
///
/// An origin is a kernel's parameter, a captured array, a shared buffer,
/// dynamic shared memory, a table, or an operation that allocates. Arrays are
/// followed through views, branches, calls and returns.
class Origins {
public:
  using Set = llvm::SparseBitVector<>;

  explicit Origins(mlir::ModuleOp module);

  const Set &of(mlir::Value array) const;
  /// The origins that are parameters of a kernel, or arrays that it captures.
  const Set &parameters() const { return parameterOrigins; }

  /// Whether anything in the module may write the array's origins. Parameters
  /// that overlap do not count as each other.
  bool mayBeWritten(mlir::Value array) const {
    return of(array).intersects(writtenOrigins);
  }
  bool mayOverlap(mlir::Value written, mlir::Value other) const;
  /// Whether the kernel could not tell if the array changed during the launch.
  bool isInvariant(mlir::Value array) const;
  /// Whether it may be a view of an `unaligned` one.
  bool mayBeMisaligned(mlir::Value array) const {
    return misaligned.contains(array);
  }

private:
  llvm::DenseSet<mlir::Value> misaligned;
  llvm::DenseMap<mlir::Value, Set> origins;
  Set parameterOrigins;
  Set writtenOrigins;
  Set noOrigins;
  bool parametersAreDisjoint;
  bool mayHearFromOutside = false;
};

} // namespace kjit::kj

#endif // KJIT_DIALECT_ANALYSIS_ORIGINS_H
