#ifndef KJIT_DIALECT_ANALYSIS_ACCESSES_H
#define KJIT_DIALECT_ANALYSIS_ACCESSES_H

#include "kjit/Dialect/Analysis/Dependence.h"

namespace kjit::kj {

/// The element that a load, a store or an atomic touches.
struct Access {
  mlir::Operation *op;
  /// What is under the slices, picks and transposes of the operation's array.
  mlir::TypedValue<ArrayType> array;
  /// One for each axis of that.
  llvm::SmallVector<Polynomial, 3> indices;
};

/// Where the accesses of one function go, as threads and loops move.
class Accesses {
public:
  Accesses(FuncOp function, const Dependence &dependence, Formulas &formulas)
      : facts(factsOf(function)), dependence(dependence), formulas(formulas) {}

  /// Nothing unless `op` is an access.
  std::optional<Access> of(mlir::Operation *op);
  /// In bytes, from the array's first element.
  Polynomial offsetOf(const Access &access);

  /// What a formula gains from one thread to the next along an axis, or from
  /// one round to the next. Nothing unless that is the same for all.
  std::optional<Polynomial> strideAlong(unsigned axis,
                                        const Polynomial &formula);
  std::optional<Polynomial> strideAlong(ForOp loop, const Polynomial &formula);

  /// Whether the formula differs wherever the loop's counter does.
  bool differsWithCounter(ForOp loop, const Polynomial &formula);

  /// A power of two that divides the address `offset` bytes into the array, up
  /// to `LaunchFacts::alignment`.
  uint64_t alignmentOf(mlir::Value array, const Polynomial &offset) const;

  /// Whether one comparison on the only way to `op` says that it is not.
  bool isGuardedFromNegative(const Polynomial &formula, mlir::Operation *op);

private:
  using Slope = llvm::function_ref<std::optional<Polynomial>(Symbol)>;
  std::optional<Polynomial> strideOf(const Polynomial &formula, Slope slopeOf);

  LaunchFacts facts;
  const Dependence &dependence;
  Formulas &formulas;
};

} // namespace kjit::kj

#endif // KJIT_DIALECT_ANALYSIS_ACCESSES_H
