#include "kjit/Dialect/Analysis/Polynomial.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit::kj;

/// A coefficient that overflows wraps, which keeps it right modulo 2^32.
static void addTerm(Polynomial &sum, const Polynomial::Product &product,
                    int64_t coefficient, int64_t times = 1) {
  int64_t &total = sum.terms[product];
  sum.isExact &= !__builtin_mul_overflow(coefficient, times, &coefficient);
  sum.isExact &= !__builtin_add_overflow(total, coefficient, &total);
  if (total == 0)
    sum.terms.erase(product);
}

static Polynomial addTimes(Polynomial sum, const Polynomial &other,
                           int64_t times) {
  sum.isExact &= other.isExact;
  for (const auto &[product, coefficient] : other.terms)
    addTerm(sum, product, coefficient, times);
  return sum;
}

Polynomial Polynomial::ofConstant(int64_t value) {
  Polynomial constant;
  addTerm(constant, {}, value);
  return constant;
}

Polynomial Polynomial::operator+(const Polynomial &other) const {
  return addTimes(*this, other, 1);
}

Polynomial Polynomial::operator-(const Polynomial &other) const {
  return addTimes(*this, other, -1);
}

Polynomial Polynomial::operator*(const Polynomial &other) const {
  Polynomial result{.isExact = isExact && other.isExact};
  for (const auto &[left, times] : terms)
    for (const auto &[right, coefficient] : other.terms) {
      Product both;
      std::ranges::merge(left, right, std::back_inserter(both));
      addTerm(result, both, coefficient, times);
    }
  return result;
}

std::optional<int64_t> Polynomial::asConstant() const {
  if (terms.empty())
    return 0;
  // The empty product comes first.
  const auto &[product, coefficient] = *terms.rbegin();
  return product.empty() ? std::optional(coefficient) : std::nullopt;
}

llvm::SmallVector<unsigned> Polynomial::symbols() const {
  llvm::SmallVector<unsigned> found;
  for (const auto &term : terms)
    found.append(term.first);
  llvm::sort(found);
  found.erase(llvm::unique(found), found.end());
  return found;
}

std::optional<std::pair<Polynomial, Polynomial>>
Polynomial::linearIn(unsigned symbol) const {
  Polynomial slope{.isExact = isExact};
  Polynomial rest{.isExact = isExact};
  for (const auto &[product, coefficient] : terms) {
    Product others = product;
    llvm::erase(others, symbol);
    if (others.size() + 1 < product.size())
      return std::nullopt;
    (others.size() < product.size() ? slope : rest).terms[others] = coefficient;
  }
  return std::pair(std::move(slope), std::move(rest));
}
