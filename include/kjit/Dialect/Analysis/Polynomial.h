#ifndef KJIT_DIALECT_ANALYSIS_POLYNOMIAL_H
#define KJIT_DIALECT_ANALYSIS_POLYNOMIAL_H

#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <map>
#include <optional>

namespace kjit::kj {

/// A sum of products of symbols, which are numbered.
struct Polynomial {
  /// In ascending order. The empty one is 1.
  using Product = llvm::SmallVector<unsigned, 3>;

  static Polynomial ofConstant(int64_t value);
  static Polynomial ofSymbol(unsigned symbol) { return {{{{symbol}, 1}}}; }

  Polynomial operator+(const Polynomial &other) const;
  Polynomial operator-(const Polynomial &other) const;
  Polynomial operator*(const Polynomial &other) const;

  /// Its value, if it has no symbol.
  std::optional<int64_t> asConstant() const;
  /// Each once, in ascending order.
  llvm::SmallVector<unsigned> symbols() const;

  /// `slope` and `rest` of `slope * symbol + rest`, if neither has the symbol.
  std::optional<std::pair<Polynomial, Polynomial>>
  linearIn(unsigned symbol) const;

  /// No coefficient is 0.
  std::map<Product, int64_t> terms;
  /// Otherwise it equals what it stands for only modulo 2^32.
  bool isExact = true;
};

} // namespace kjit::kj

#endif // KJIT_DIALECT_ANALYSIS_POLYNOMIAL_H
