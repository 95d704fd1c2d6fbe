// What can be known of a loop's rounds before it runs.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_ROWS_ROUNDS_H
#define KJIT_LIB_DIALECT_TRANSFORMS_ROWS_ROUNDS_H

#include "kjit/Dialect/Analysis/Accesses.h"
#include "kjit/Dialect/Analysis/Loops.h"
#include "kjit/Dialect/IR/ScalarBuilder.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"

namespace kjit::kj {

/// The values of one loop, as lines in its counter. An index is often one only
/// if it does not count from the end, or is not broadcast. The formulas guess
/// that, and `emitTest` checks the guesses.
class Rounds {
public:
  /// No line leaves 32 bits within these.
  static constexpr int64_t mostRounds = int64_t(1) << 24;
  static constexpr int64_t steepest = 4;

  Rounds(ForOp loop, const Origins &origins);
  Rounds(const Rounds &) = delete;

  bool isInEvery(mlir::Operation *op) const;
  bool dominates(mlir::Operation *one, mlir::Operation *other) const {
    return dominance.properlyDominates(one, other);
  }
  /// Whether the access may be in bounds only because it has passed the check.
  bool mayGuard(CheckOp check, mlir::Operation *access);
  /// Whether all rounds agree on it, and `compute` can give it.
  bool isFixed(mlir::Value value) { return kindOf(value) == Kind::Fixed; }
  bool isFixed(const Polynomial &formula);
  /// What a round adds to it, if that is a constant of at most `steepest`.
  std::optional<int64_t> slopeOf(const Polynomial &formula);

  struct Guesses {
    /// Selects whose conditions all rounds agree on.
    llvm::SetVector<mlir::Operation *> choices;
    /// Lines, each with the least that it may be. It may be up to
    /// `LaunchFacts::smallCount` more.
    llvm::SetVector<std::pair<mlir::Value, int64_t>> lines;
  };
  /// Adds those that an access's formulas rest on, if all can be checked and
  /// may hold.
  bool addGuesses(mlir::Operation *access, Accesses &accesses,
                  Guesses &guesses);

  /// Whether it holds in all rounds if it and the guesses do in the first and
  /// the last. If so, this adds those that it rests on.
  bool isDecidedAtEnds(CheckOp check, Accesses &accesses, Guesses &guesses);

  /// Computes a value at the builder, for the counter that `copies` has. That
  /// may take a load, which is in bounds only if the loop has a round.
  mlir::Value compute(ScalarBuilder &b, mlir::Value value,
                      mlir::IRMapping &copies) const;
  /// Likewise, as an `si32` that wraps.
  mlir::Value compute(ScalarBuilder &b, const Polynomial &formula,
                      mlir::IRMapping &copies) const;
  /// How many there are, as an `si32`; or just over `mostRounds`.
  mlir::Value emitCount(ScalarBuilder &b);
  mlir::Value emitCounter(ScalarBuilder &b, mlir::Value round);
  /// Whether the guesses hold in the round of `copies`, and `given` does. If
  /// they do in the first and the last, they do in all.
  mlir::Value emitTest(ScalarBuilder &b, const Guesses &guesses,
                       mlir::IRMapping &copies, mlir::Value given);

  ForOp loop;
  Formulas formulas;
  llvm::SmallVector<CheckOp> checks;

private:
  enum class Kind : uint8_t { Fixed, OfCounter, Other };

  Kind kindOf(mlir::Value value);
  mlir::Value guess(mlir::Value value);
  bool addIndex(CmpOp isNegative, Accesses &accesses, Guesses &guesses);

  const Origins &origins;
  Invariants invariants;
  mlir::DominanceInfo dominance;
  llvm::DenseMap<mlir::Value, Kind> kinds;
};

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_ROWS_ROUNDS_H
