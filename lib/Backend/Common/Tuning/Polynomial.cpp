#include "Polynomial.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace kjit::backend;

/// Beyond these, a value stays an unknown, which keeps the work linear.
static constexpr size_t maxTerms = 24;
static constexpr size_t maxFactors = 4;
static constexpr unsigned maxDepth = 32;

static void addTerm(Polynomial &sum, const Polynomial::Product &product,
                    uint32_t coefficient) {
  if ((sum.terms[product] += coefficient) == 0)
    sum.terms.erase(product);
}

Polynomial &Polynomial::add(const Polynomial &other, uint32_t times) {
  constant += other.constant * times;
  for (const auto &[product, coefficient] : other.terms)
    addTerm(*this, product, coefficient * times);
  return *this;
}

Polynomial Polynomial::operator*(const Polynomial &other) const {
  Polynomial result;
  result.add(other, constant);
  for (const auto &[left, times] : terms) {
    addTerm(result, left, times * other.constant);
    for (const auto &[right, coefficient] : other.terms) {
      Product both;
      std::ranges::merge(left, right, std::back_inserter(both));
      addTerm(result, both, times * coefficient);
    }
  }
  return result;
}

static unsigned trailingZerosOf(Value *unknown) {
  if (auto *cast = dyn_cast<AddrSpaceCastInst>(unknown))
    return trailingZerosOf(cast->getPointerOperand());
  if (auto *op = dyn_cast<Instruction>(unknown))
    return computeKnownBits(op, op->getDataLayout()).countMinTrailingZeros();
  if (auto *argument = dyn_cast<Argument>(unknown))
    return unknown->getType()->isPointerTy()
               ? Log2(argument->getParamAlign().valueOrOne())
               : 0;
  auto *global = dyn_cast<GlobalVariable>(unknown);
  return global ? Log2(global->getAlign().valueOrOne()) : 0;
}

unsigned Polynomial::trailingZeros() const {
  unsigned fewest = countr_zero(constant);
  for (const auto &[product, coefficient] : terms) {
    unsigned zeros = countr_zero(coefficient);
    for (Value *factor : product)
      zeros += zeros < fewest ? trailingZerosOf(factor) : 0;
    fewest = std::min(fewest, zeros);
  }
  return fewest;
}

static bool isWide(Value *value) {
  Type *type = value->getType();
  return type->isPointerTy() || type->isIntegerTy(32) || type->isIntegerTy(64);
}

std::optional<Polynomial> Polynomials::expand(Value *value) {
  using namespace PatternMatch;
  if (!isWide(value))
    return std::nullopt;
  if (auto *number = dyn_cast<ConstantInt>(value))
    return Polynomial{.constant = uint32_t(number->getZExtValue())};

  Value *left = nullptr;
  Value *right = nullptr;
  uint64_t shift = 0;
  if (match(value,
            m_CombineOr(m_ZExtOrSExt(m_Value(left)), m_Trunc(m_Value(left)))) &&
      isWide(left))
    return of(left);
  if (match(value, m_AddLike(m_Value(left), m_Value(right))))
    return of(left).add(of(right));
  if (match(value, m_Sub(m_Value(left), m_Value(right))))
    return of(left).add(of(right), -1);
  if (match(value, m_Mul(m_Value(left), m_Value(right))))
    return of(left) * of(right);
  if (match(value, m_Shl(m_Value(left), m_ConstantInt(shift))) && shift < 32)
    return Polynomial().add(of(left), 1U << shift);
  // These are how LLVM extends the low half of 64 bits, and may scale it.
  if (match(value, m_AShr(m_Shl(m_Value(left), m_SpecificInt(32)),
                          m_ConstantInt(shift))) &&
      value->getType()->isIntegerTy(64) && shift > 0 && shift <= 32)
    return Polynomial().add(of(left), 1U << (32 - shift));
  if (match(value, m_And(m_Value(left), m_SpecificInt(0xFFFFFFFF))))
    return of(left);
  if (match(value, m_Not(m_Value(left))))
    return Polynomial{.constant = ~0U}.add(of(left), -1);

  auto *step = dyn_cast<GetElementPtrInst>(value);
  if (!step)
    return std::nullopt;
  Polynomial address = of(step->getPointerOperand());
  for (auto index = gep_type_begin(step); index != gep_type_end(step);
       ++index) {
    if (index.isStruct() || !isWide(index.getOperand()))
      return std::nullopt;
    address.add(of(index.getOperand()),
                index.getSequentialElementStride(step->getDataLayout()));
  }
  return address;
}

Polynomial Polynomials::of(Value *value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  SaveAndRestore deeper(depth, depth + 1);
  std::optional<Polynomial> result =
      depth < maxDepth ? expand(value) : std::nullopt;
  if (!result || result->terms.size() > maxTerms ||
      any_of(result->terms,
             [](const auto &term) { return term.first.size() > maxFactors; }))
    result = Polynomial::of(value);
  return known[value] = std::move(*result);
}
