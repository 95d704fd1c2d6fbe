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
  Proof byInduction(const Polynomial &goal, unsigned symbol,
                    const Facts &facts);
  /// That a loop's variable is at least its first value, or at most if `sign`
  /// is -1, because each round moves it that way. Null if that is not known.
  Facts::value_type findDrift(unsigned symbol, int64_t sign);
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
  llvm::DenseMap<unsigned, bool> moves;
  llvm::DenseMap<std::pair<mlir::Value, mlir::Block *>, Proof> proofs;
  llvm::DenseMap<std::pair<unsigned, int64_t>, Facts::value_type> drifts;
  /// The symbols over whose rounds an induction is under way.
  llvm::SmallVector<unsigned> inductions;
  /// Where the goal is to hold.
  mlir::Block *block = nullptr;
  unsigned stepsLeft = 0;
  unsigned depth = 0;
};

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_BOUNDS_PROVER_H
