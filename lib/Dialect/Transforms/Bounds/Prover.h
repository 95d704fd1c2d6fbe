#ifndef KJIT_LIB_DIALECT_TRANSFORMS_BOUNDS_PROVER_H
#define KJIT_LIB_DIALECT_TRANSFORMS_BOUNDS_PROVER_H

#include "Conditions.h"
#include "Knowledge.h"
#include "kjit/Dialect/Analysis/Ranges.h"

namespace kjit::kj {

/// Finds the launches in which a comparison of one function always holds.
class Prover {
public:
  /// Without a writer, it assumes nothing of the launch.
  Prover(FuncOp function, ConditionWriter *writer);

  Proof prove(mlir::Value condition, mlir::Block *where);

private:
  Proof prove(const Polynomial &goal, const Facts &facts);
  Proof proveOrNeverReach(const Polynomial &goal, const Facts &facts,
                          llvm::ArrayRef<Facts::value_type> ways);
  Proof byCases(const Polynomial &goal, unsigned symbol, const Facts &facts);
  Proof byBounds(const Polynomial &goal, unsigned symbol, const Facts &facts);
  Proof either(const Proof &one, const Proof &other);

  /// The latest that a launch does not know, if any.
  std::optional<unsigned> findMoving(const Polynomial &formula);
  size_t countMoving(const Polynomial &formula);
  bool isMoving(unsigned symbol);
  Interval rangeOf(unsigned symbol);
  /// Nothing if it is too wide to compute.
  std::optional<Interval> rangeOf(const Polynomial &formula);

  ConditionWriter *writer;
  LaunchFacts launch;
  Formulas formulas;
  Knowledge knowledge;
  Ranges ranges;
  llvm::DenseMap<mlir::Value, size_t> order;
  llvm::DenseMap<unsigned, bool> moves;
  llvm::DenseMap<std::pair<mlir::Value, mlir::Block *>, Proof> proofs;
  /// Of the comparison that is being proved.
  mlir::Block *block = nullptr;
  unsigned stepsLeft = 0;
  unsigned depth = 0;
};

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_BOUNDS_PROVER_H
