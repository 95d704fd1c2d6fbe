#include "kjit/Dialect/Analysis/Accesses.h"

#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Analysis/Loops.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;
using Kind = Symbol::Kind;

/// Says whether the array was a view that only moves indices.
static bool lookUnderView(Access &access, Formulas &formulas) {
  SmallVector<Polynomial, 3> &indices = access.indices;
  Operation *view = access.array.getDefiningOp();
  if (auto slice = dyn_cast_if_present<SliceOp>(view)) {
    Polynomial &index = indices[slice.getAxis()];
    if (slice.getStep())
      index = index * formulas.of(slice.getStep());
    index = index + formulas.of(slice.getFirst());
  } else if (auto pick = dyn_cast_if_present<PickOp>(view)) {
    indices.insert(indices.begin() + pick.getAxis(),
                   formulas.of(pick.getIndex()));
  } else if (auto added = dyn_cast_if_present<NewAxisOp>(view)) {
    indices.erase(indices.begin() + added.getAxis());
  } else if (isa_and_present<TransposeOp>(view)) {
    std::ranges::reverse(indices);
  } else if (!isa_and_present<WidenOp>(view)) {
    return false;
  }
  access.array = cast<ViewOp>(view).getSource();
  return true;
}

std::optional<Access> Accesses::of(Operation *op) {
  // A longer chain of views is left, so that formulas stay small.
  constexpr unsigned maxViews = 8;
  std::optional<Access> access;
  TypeSwitch<Operation *>(op)
      .Case<LoadOp, StoreOp, AtomicOp, HintedLoadOp, HintedStoreOp>(
          [&](auto touch) {
            access = {op, touch.getArray()};
            for (Value index : touch.getIndices())
              access->indices.push_back(formulas.of(index));
          });
  for (unsigned views = 0; access && views < maxViews; ++views)
    if (!lookUnderView(*access, formulas))
      break;
  return access;
}

Polynomial Accesses::offsetOf(const Access &access) {
  Polynomial offset;
  for (auto [axis, index] : llvm::enumerate(access.indices))
    offset = offset + index * formulas.stride(access.array, axis);
  return offset;
}

std::optional<Polynomial> Accesses::strideOf(const Polynomial &formula,
                                             Slope slopeOf) {
  Polynomial stride{.isExact = formula.isExact};
  for (const auto &[product, coefficient] : formula.terms) {
    Polynomial gain = Polynomial::ofConstant(coefficient);
    unsigned moving = 0;
    for (unsigned number : product) {
      Symbol symbol = formulas.symbol(number);
      std::optional<Polynomial> slope = slopeOf(symbol);
      // In the same round, a counter has moved as far as its start has.
      if (!slope && symbol.kind == Kind::Counter) {
        ForOp loop = loopCountedBy(symbol.value);
        std::optional<Polynomial> ofStep =
            strideOf(formulas.of(loop.getStep()), slopeOf);
        if (ofStep && ofStep->terms.empty())
          slope = strideOf(formulas.of(loop.getStart()), slopeOf);
        if (slope)
          slope->isExact &=
              ofStep->isExact && loop.getOverflow() != Overflow::wraps;
      }
      if (!slope)
        return std::nullopt;
      moving += !slope->terms.empty();
      stride.isExact &= slope->isExact;
      gain =
          gain * (slope->terms.empty() ? Polynomial::ofSymbol(number) : *slope);
    }
    if (moving > 1)
      return std::nullopt;
    if (moving)
      stride = stride + gain;
  }
  return stride;
}

std::optional<Polynomial> Accesses::strideAlong(unsigned axis,
                                                const Polynomial &formula) {
  return strideOf(formula, [&](Symbol symbol) -> std::optional<Polynomial> {
    if (!dependence.of(symbol).meets(Variation::withThread(axis)))
      return Polynomial();
    if (symbol.kind == Kind::Position)
      return Polynomial::ofConstant(1);
    return std::nullopt;
  });
}

std::optional<Polynomial> Accesses::strideAlong(ForOp loop,
                                                const Polynomial &formula) {
  Invariants fixed(loop);
  return strideOf(formula, [&](Symbol symbol) -> std::optional<Polynomial> {
    if (!symbol.value || fixed.contains(symbol.value))
      return Polynomial();
    if (symbol.value != loop.getCounter())
      return std::nullopt;
    Polynomial step = formulas.of(loop.getStep());
    step.isExact &= loop.getOverflow() != Overflow::wraps;
    return step;
  });
}

bool Accesses::differsWithCounter(ForOp loop, const Polynomial &formula) {
  Invariants fixed(loop);
  std::optional<Polynomial> slope =
      strideOf(formula, [&](Symbol symbol) -> std::optional<Polynomial> {
        if (symbol.value == loop.getCounter())
          return Polynomial::ofConstant(1);
        if (!symbol.value || fixed.contains(symbol.value))
          return Polynomial();
        return std::nullopt;
      });
  return slope && slope->isExact && slope->asConstant().value_or(0) != 0;
}

uint64_t Accesses::alignmentOf(Value array, const Polynomial &offset) const {
  constexpr uint64_t widest = LaunchFacts::alignment;
  auto bytesOfElement = [](Value of) -> uint64_t {
    return scalarTypeOf(cast<ArrayType>(of.getType()).getElementType()).bytes;
  };
  uint64_t alignment = isAmong(facts.alignedData, array) ? widest : 1;
  for (const auto &[product, coefficient] : offset.terms) {
    auto multiple = uint64_t(coefficient);
    for (unsigned number : product) {
      Symbol row = formulas.symbol(number);
      if (!row.value || !isAmong(facts.alignedRows, row.value))
        continue;
      auto type = cast<ArrayType>(row.value.getType());
      if (row.kind == Kind::Stride)
        multiple *= widest;
      else if (type.getLayout() == Layout::C && row.axis + 1 == type.getRank())
        multiple *= widest / bytesOfElement(row.value);
    }
    alignment = llvm::MinAlign(alignment, multiple);
  }
  return alignment;
}

/// The formulas that are not negative whenever `op` runs, by the comparisons
/// on the only way to it.
static SmallVector<Polynomial> findGuards(Operation *op, Formulas &formulas) {
  SmallVector<Polynomial> guards;
  DominanceInfo dominance;
  for (Block *block = op->getBlock(); !isa<ModuleOp>(block->getParentOp());) {
    if (block->isEntryBlock()) {
      block = block->getParentOp()->getBlock();
      continue;
    }
    Block *only = block->getSinglePredecessor();
    if (auto branch = only ? dyn_cast<CondBranchOp>(only->back()) : nullptr)
      guards.append(formulas.marginsOf(branch.getCondition(),
                                       branch.getTrueDest() == block));
    DominanceInfoNode *node = dominance.getNode(block);
    if (!node)
      break;
    block = node->getIDom()->getBlock();
  }
  return guards;
}

bool Accesses::isGuardedFromNegative(const Polynomial &formula, Operation *op) {
  return llvm::any_of(findGuards(op, formulas), [&](const Polynomial &guard) {
    Polynomial rest = formula - guard;
    return rest.isExact && rest.asConstant().value_or(-1) >= 0;
  });
}
