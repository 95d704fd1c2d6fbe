#ifndef KJIT_DIALECT_ANALYSIS_DEPENDENCE_H
#define KJIT_DIALECT_ANALYSIS_DEPENDENCE_H

#include "kjit/Dialect/Analysis/Formulas.h"
#include "kjit/Dialect/Analysis/Origins.h"

namespace kjit::kj {

/// What a value may differ with.
struct Variation {
  static Variation withThread(unsigned axis) { return {uint8_t(1U << axis)}; }
  static Variation withBlock(unsigned axis) { return {uint8_t(8U << axis)}; }
  static const Variation threads;
  static const Variation places;
  /// From round to round of some loop.
  static const Variation rounds;
  /// With the contents of an array, which a launch does not know.
  static const Variation data;
  static const Variation anything;

  Variation operator|(Variation other) const {
    return {uint8_t(bits | other.bits)};
  }
  bool meets(Variation other) const { return bits & other.bits; }

  uint8_t bits = 0;
};

inline constexpr Variation Variation::threads{0x07};
inline constexpr Variation Variation::places{0x3F};
inline constexpr Variation Variation::rounds{0x40};
inline constexpr Variation Variation::data{0x80};
inline constexpr Variation Variation::anything{0xFF};

/// How each value of a function depends on the position of its thread, among
/// the threads that reach it in the same round. A branch depends as its
/// condition does.
class Dependence {
public:
  enum class Kind : uint8_t {
    SameInGrid,
    SameInBlock,
    /// An integer that is linear in the positions and the loop counters, with
    /// coefficients that the grid shares; or a comparison of two.
    Affine,
    Unknown,
  };

  Dependence(FuncOp function, const Origins &origins);

  Variation of(mlir::Value value) const {
    return variations.lookup_or(value, Variation::anything);
  }
  Variation of(Symbol symbol) const;
  /// Of the number of rounds, and of the exit that is taken.
  Variation of(ForOp loop) const;

  /// The first that is true of it.
  Kind kindOf(mlir::Value value, Formulas &formulas) const;
  bool isAffine(const Polynomial &formula, const Formulas &formulas) const;

private:
  Variation ofChoice(mlir::Operation *terminator) const;
  Variation ofResults(mlir::Operation *op, const Origins &origins) const;

  llvm::DenseMap<mlir::Value, Variation> variations;
};

} // namespace kjit::kj

#endif // KJIT_DIALECT_ANALYSIS_DEPENDENCE_H
