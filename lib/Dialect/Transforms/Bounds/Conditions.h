// Writes the program by which a launch tests what proofs have assumed of it.

#ifndef KJIT_LIB_DIALECT_TRANSFORMS_BOUNDS_CONDITIONS_H
#define KJIT_LIB_DIALECT_TRANSFORMS_BOUNDS_CONDITIONS_H

#include "kjit/ABI/LaunchConditions.h"
#include "kjit/Dialect/Analysis/Formulas.h"

#include "llvm/ADT/MapVector.h"

namespace kjit::kj {

/// All that a launch must meet for something to hold. It is empty if that
/// always holds, and nothing if no launch is known for which it does.
using Proof = std::optional<llvm::SmallVector<LaunchConditions::Condition, 2>>;

inline const Proof always = Proof(std::in_place);

inline bool isAlways(const Proof &proof) { return proof && proof->empty(); }
Proof both(Proof one, const Proof &other);

class ConditionWriter {
public:
  /// Whether a launch can compute it.
  static bool isKnown(Symbol symbol, Formulas &formulas, unsigned depth = 0);
  /// For a formula of such symbols.
  Proof notNegative(const Polynomial &formula, Formulas &formulas);
  Proof either(const Proof &one, const Proof &other);

  /// Makes them conditions of the launch, and gives their bits.
  uint64_t require(llvm::ArrayRef<LaunchConditions::Condition> conditions);
  /// With only the steps that those need.
  LaunchConditions finish() const;

private:
  using Step = LaunchConditions::Step;

  uint32_t add(Step step);
  uint32_t combine(Step::Kind kind, uint32_t one, uint32_t other);
  uint32_t constant(int64_t value) {
    return add({Step::Kind::Constant, value});
  }
  uint32_t stepOf(const Polynomial &formula, Formulas &formulas);
  uint32_t stepOf(Symbol symbol, Formulas &formulas);
  /// It is not negative just when all are met.
  uint32_t marginOf(llvm::ArrayRef<LaunchConditions::Condition> conditions);

  std::vector<Step> steps;
  std::map<Step, uint32_t> numbers;
  /// The least that each step must give.
  llvm::MapVector<uint32_t, int64_t> required;
};

} // namespace kjit::kj

#endif // KJIT_LIB_DIALECT_TRANSFORMS_BOUNDS_CONDITIONS_H
