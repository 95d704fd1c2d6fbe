#ifndef KJIT_DIALECT_ANALYSIS_FORMULAS_H
#define KJIT_DIALECT_ANALYSIS_FORMULAS_H

#include "kjit/Dialect/Analysis/Polynomial.h"
#include "kjit/Dialect/IR/Facts.h"

namespace kjit::kj {

/// An unknown of a formula.
struct Symbol {
  enum class Kind : uint8_t {
    Position,
    /// Of an axis of the array `value`; a stride is in bytes.
    Extent,
    Stride,
    /// `value` counts a `kj.for`.
    Counter,
    /// `value` is an integer that no formula gives.
    Number,
  };

  /// Whether it is a size of the launch, or is told by a kernel's parameter.
  bool isKnownAtLaunch() const;
  bool isPlace() const { return kind == Kind::Position && !isKnownAtLaunch(); }

  Kind kind;
  mlir::Value value;
  unsigned axis = 0;
  Coordinate coordinate = Coordinate::thread_idx;
};

/// The integers of one function, as polynomials in positions, extents, loop
/// counters and whatever else is not a sum or a product. A formula holds
/// wherever its value is defined. This does not follow changes of the IR.
class Formulas {
public:
  /// May name another value to stand for one. Such a formula is not exact.
  using Guess = std::function<mlir::Value(mlir::Value)>;

  explicit Formulas(FuncOp function, Guess guess = {})
      : facts(factsOf(function)), guess(std::move(guess)) {}

  /// In these, a value that may have wrapped is an unknown of its own.
  static Formulas onlyExact(FuncOp function) {
    Formulas formulas(function);
    formulas.mayWrap = false;
    return formulas;
  }

  Polynomial of(mlir::Value integer);
  /// These are constants where the facts of the launch say so.
  Polynomial position(Coordinate coordinate, unsigned axis);
  Polynomial extent(mlir::Value array, unsigned axis);
  Polynomial stride(mlir::Value array, unsigned axis);
  /// `blockIdx * blockDim + threadIdx`
  Polynomial placeInGrid(unsigned axis);

  /// Exact formulas that are not negative just when `condition` is `holds`.
  /// There are none unless it orders two integers, or finds them equal.
  llvm::SmallVector<Polynomial, 2> marginsOf(mlir::Value condition, bool holds);

  Symbol symbol(unsigned number) const { return symbols[number]; }
  std::string toString(const Polynomial &formula) const;

private:
  std::optional<Polynomial> expand(mlir::Value integer);
  Polynomial unknown(Symbol symbol);

  LaunchFacts facts;
  Guess guess;
  bool mayWrap = true;
  llvm::SmallVector<Symbol> symbols;
  llvm::DenseMap<std::pair<mlir::Value, unsigned>, unsigned> numbers;
  llvm::DenseMap<mlir::Value, Polynomial> known;
  unsigned depth = 0;
};

} // namespace kjit::kj

#endif // KJIT_DIALECT_ANALYSIS_FORMULAS_H
