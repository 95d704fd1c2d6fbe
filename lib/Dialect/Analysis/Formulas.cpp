#include "kjit/Dialect/Analysis/Formulas.h"

#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Support/Text.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;
using Kind = Symbol::Kind;

/// Beyond these, a value stays an unknown, which keeps the work linear.
static constexpr size_t maxTerms = 24;
static constexpr size_t maxFactors = 4;
static constexpr unsigned maxDepth = 32;

bool Symbol::isKnownAtLaunch() const {
  if (kind != Kind::Position)
    return isKernelParameter(value);
  return coordinate == Coordinate::block_dim ||
         coordinate == Coordinate::grid_dim;
}

Polynomial Formulas::unknown(Symbol symbol) {
  unsigned detail = symbol.axis << 8 | unsigned(symbol.coordinate) << 4 |
                    unsigned(symbol.kind);
  auto [entry, isNew] =
      numbers.try_emplace({symbol.value, detail}, symbols.size());
  if (isNew)
    symbols.push_back(symbol);
  return Polynomial::ofSymbol(entry->second);
}

Polynomial Formulas::position(Coordinate coordinate, unsigned axis) {
  if (coordinate == Coordinate::block_dim && facts.block[axis])
    return Polynomial::ofConstant(facts.block[axis]);
  if (coordinate == Coordinate::thread_idx && facts.block[axis] == 1)
    return {};
  return unknown({Kind::Position, {}, axis, coordinate});
}

Polynomial Formulas::placeInGrid(unsigned axis) {
  Polynomial block = position(Coordinate::block_idx, axis);
  Polynomial start = block * position(Coordinate::block_dim, axis);
  return start + position(Coordinate::thread_idx, axis);
}

Polynomial Formulas::extent(Value array, unsigned axis) {
  std::optional<int64_t> fixed = fixedNumber(array, axis);
  if (auto local = array.getDefiningOp<LocalOp>())
    fixed = local.getShape()[axis];
  else if (auto shared = array.getDefiningOp<SharedOp>())
    fixed = shared.getShape()[axis];
  else if (auto table = array.getDefiningOp<TableOp>())
    fixed = table.getShape()[axis];
  return fixed ? Polynomial::ofConstant(*fixed)
               : unknown({Kind::Extent, array, axis});
}

Polynomial Formulas::stride(Value array, unsigned axis) {
  auto type = cast<ArrayType>(array.getType());
  Polynomial bytes =
      Polynomial::ofConstant(scalarTypeOf(type.getElementType()).bytes);
  if (type.getLayout() == Layout::Strided)
    return isAmong(facts.unitStrides, array) &&
                   finestAxisOf(array, facts) == axis
               ? bytes
               : unknown({Kind::Stride, array, axis});
  for (unsigned other : llvm::seq(type.getRank()))
    if (type.getLayout() == Layout::C ? other > axis : other < axis)
      bytes = bytes * extent(array, other);
  return bytes;
}

std::optional<Polynomial> Formulas::expand(Value integer) {
  ScalarType type = scalarTypeOf(integer.getType());
  // What wraps in a narrower type is not even right modulo 2^32.
  auto unless = [&](bool wraps, Polynomial formula) {
    formula.isExact &= !wraps;
    return wraps && type.bits() < 32 ? std::nullopt
                                     : std::optional(std::move(formula));
  };
  if (std::optional<WideInt> constant = integerOf(integer))
    return unless(*constant > INT64_MAX,
                  Polynomial::ofConstant(int64_t(*constant)));
  if (Value other = guess ? guess(integer) : Value())
    return unless(true, of(other));
  Operation *op = integer.getDefiningOp();
  if (!op)
    return std::nullopt;
  if (auto read = dyn_cast<PositionOp>(op))
    return position(read.getCoordinate(), read.getAxis());
  if (auto dim = dyn_cast<DimOp>(op))
    return extent(dim.getArray(), dim.getAxis());
  if (auto cast = dyn_cast<CastOp>(op);
      cast && scalarTypeOf(cast.getInput().getType()).isInteger())
    return unless(!cast.keepsValue(), of(cast.getInput()));
  // As the index along an axis that may be broadcast is. A bool is 0 or 1.
  if (auto select = dyn_cast<SelectOp>(op);
      select && !type.isBool() && integerOf(select.getFalseValue()) == 0)
    return of(select.getTrueValue()) *
           unknown({Kind::Number, select.getCondition()});
  if (!isa<AddOp, SubOp, MulOp, ShlOp>(op))
    return std::nullopt;

  Polynomial left = of(op->getOperand(0));
  if (isa<ShlOp>(op)) {
    WideInt count = integerOf(op->getOperand(1)).value_or(-1);
    if (count < 0 || count >= 32)
      return std::nullopt;
    return unless(true,
                  left * Polynomial::ofConstant(int64_t(1) << int(count)));
  }
  Polynomial right = of(op->getOperand(1));
  return unless(!op->hasAttr("exact"), isa<AddOp>(op)   ? left + right
                                       : isa<SubOp>(op) ? left - right
                                                        : left * right);
}

Polynomial Formulas::of(Value integer) {
  if (auto found = known.find(integer); found != known.end())
    return found->second;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  std::optional<Polynomial> formula =
      depth < maxDepth ? expand(integer) : std::nullopt;
  if (!formula || (!formula->isExact && !mayWrap) ||
      formula->terms.size() > maxTerms ||
      llvm::any_of(formula->terms, [](const auto &term) {
        return term.first.size() > maxFactors;
      }))
    formula = unknown(
        {loopCountedBy(integer) ? Kind::Counter : Kind::Number, integer});
  return known[integer] = std::move(*formula);
}

SmallVector<Polynomial, 2> Formulas::marginsOf(Value condition, bool holds) {
  using enum Comparison;
  auto compare = condition.getDefiningOp<CmpOp>();
  if (!compare || !scalarTypeOf(compare.getLhs().getType()).isInteger())
    return {};
  Comparison order =
      holds ? compare.getComparison() : inverse(compare.getComparison());
  Polynomial lead = of(compare.getLhs());
  lead = lead - of(compare.getRhs());
  Polynomial gap = Polynomial::ofConstant(order == Lt || order == Gt);
  SmallVector<Polynomial, 2> margins;
  if (order == Gt || order == Ge || order == Eq)
    margins.push_back(lead - gap);
  if (order == Lt || order == Le || order == Eq)
    margins.push_back(Polynomial() - lead - gap);
  if (!llvm::all_of(margins, std::mem_fn(&Polynomial::isExact)))
    margins.clear();
  return margins;
}

static std::string nameOf(Symbol symbol) {
  if (symbol.kind == Kind::Position)
    return concat(stringifyCoordinate(symbol.coordinate).str(), ".",
                  std::string(1, "xyz"[symbol.axis]));
  if (ForOp loop = loopCountedBy(symbol.value)) {
    unsigned depth = 0;
    while ((loop = loop->getParentOfType<ForOp>()))
      ++depth;
    return concat("counter", depth);
  }
  std::string name =
      isKernelParameter(symbol.value)
          ? concat("arg", cast<BlockArgument>(symbol.value).getArgNumber())
          : "?";
  if (symbol.kind == Kind::Number)
    return name;
  return concat(name, symbol.kind == Kind::Extent ? ".shape[" : ".strides[",
                symbol.axis, "]");
}

std::string Formulas::toString(const Polynomial &formula) const {
  // By name, so that the text does not depend on which symbol came first.
  std::multimap<std::string, int64_t> terms;
  for (const auto &[product, coefficient] : formula.terms) {
    SmallVector<std::string> names = llvm::map_to_vector(
        product, [&](unsigned number) { return nameOf(symbol(number)); });
    llvm::sort(names);
    terms.emplace(join(names, "*"), coefficient);
  }
  std::string text;
  for (const auto &[name, coefficient] : llvm::reverse(terms)) {
    uint64_t size = llvm::AbsoluteValue(coefficient);
    text += coefficient < 0 ? (text.empty() ? "-" : " - ")
                            : (text.empty() ? "" : " + ");
    text += name.empty() ? concat(size)
            : size == 1  ? name
                         : concat(size, "*", name);
  }
  return (text.empty() ? "0" : text) + (formula.isExact ? "" : " (may wrap)");
}
