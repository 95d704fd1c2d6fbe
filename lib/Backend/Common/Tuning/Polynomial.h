#ifndef KJIT_LIB_BACKEND_COMMON_TUNING_POLYNOMIAL_H
#define KJIT_LIB_BACKEND_COMMON_TUNING_POLYNOMIAL_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

#include <functional>
#include <map>
#include <optional>

namespace llvm {
class Value;
} // namespace llvm

namespace kjit::backend {

/// An integer or an address modulo 2^32, as a sum of products of values. Index
/// arithmetic that is equal has equal polynomials, however it was bracketed.
/// Scalar evolution does not multiply out, and stops at a change of width.
struct Polynomial {
  /// Sorted.
  using Product = llvm::SmallVector<llvm::Value *, 3>;

  static Polynomial of(llvm::Value *unknown) { return {{{{unknown}, 1}}}; }

  Polynomial &add(const Polynomial &other, uint32_t times = 1);
  Polynomial operator*(const Polynomial &other) const;
  /// How many of its low bits are known to be 0.
  unsigned trailingZeros() const;

  /// No coefficient is 0.
  std::map<Product, uint32_t> terms;
  uint32_t constant = 0;
};

class Polynomials {
public:
  /// Of an integer or a pointer.
  Polynomial of(llvm::Value *value);

private:
  std::optional<Polynomial> expand(llvm::Value *value);

  llvm::DenseMap<llvm::Value *, Polynomial> known;
  unsigned depth = 0;
};

} // namespace kjit::backend

#endif // KJIT_LIB_BACKEND_COMMON_TUNING_POLYNOMIAL_H
