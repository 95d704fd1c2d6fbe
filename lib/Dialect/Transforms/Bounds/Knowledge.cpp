#include "Knowledge.h"

#include "../Loops/Edits.h"
#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Analysis/Interval.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

/// A block keeps the first half of so many facts, and the latest.
static constexpr size_t maxFacts = 32;
static constexpr unsigned maxDepth = 8;
static constexpr size_t maxCases = 4;
/// A premise with no greater constant leaves room to compute with it.
static constexpr int64_t farthest = int64_t(1) << 48;

static const Polynomial one = Polynomial::ofConstant(1);

static void state(Facts &facts, Polynomial margin, Polynomial premise = {}) {
  if (margin.isExact && premise.isExact && margin.asConstant().value_or(-1) < 0)
    facts.push_back(
        std::make_shared<Fact>(Fact{std::move(margin), std::move(premise)}));
}

/// In 64 bits, where it cannot overflow. Nothing runs it.
static Value emitLast(ForOp loop) {
  using enum BinaryKind;
  ScalarBuilder b(loop);
  Value start = b.cast(loop.getStart(), dtype::int64);
  Value step = b.cast(loop.getStep(), dtype::int64);
  Value highest = b.binary(Sub, b.cast(loop.getStop(), dtype::int64),
                           b.index(1), /*exact=*/true);
  Value rounds =
      b.binary(FloorDiv, b.binary(Sub, highest, start, /*exact=*/true), step);
  return b.binary(Add, start, b.binary(Mul, rounds, step, /*exact=*/true),
                  /*exact=*/true);
}

Knowledge::Knowledge(FuncOp function, Formulas &formulas) : formulas(formulas) {
  for (ForOp loop : allLoopsOf(function.getBody()))
    if (loop.getDirection() == Direction::up &&
        loop.getOverflow() != Overflow::wraps &&
        loop.getStep().getType().isSignedInteger(32) &&
        integerOf(loop.getStep()) != 1 && isComputableAtEntry(loop.getStart()))
      lasts[loop] = emitLast(loop);
  order = numberValues(function);

  for (Block *block : blocksInOrder(function.getBody())) {
    Facts facts;
    if (!block->isEntryBlock())
      facts = byBlock[dominance.getNode(block)->getIDom()->getBlock()];
    else if (auto loop = dyn_cast<ForOp>(block->getParentOp()))
      facts = byBlock[loop->getBlock()];
    Block *only = block->getSinglePredecessor();
    if (auto branch = only ? dyn_cast<CondBranchOp>(only->back()) : nullptr)
      add(facts, branch.getCondition(), branch.getTrueDest() == block);
    if (facts.size() > maxFacts)
      facts.erase(facts.begin() + maxFacts / 2, facts.end() - maxFacts / 2);
    if (!block->isEntryBlock() &&
        llvm::all_of(block->getPredecessors(), [&](Block *from) {
          return byBlock.contains(from) && isa<BranchOp, ForOp>(from->back());
        }))
      joins.insert(block);
    byBlock[block] = std::move(facts);
  }
}

void kj::appendNew(Facts &facts, const Facts &more) {
  for (const auto &fact : more)
    if (!llvm::is_contained(facts, fact))
      facts.push_back(fact);
}

void Knowledge::add(Facts &facts, Value condition, bool holds, unsigned depth) {
  if (depth++ == maxDepth)
    return;
  Operation *op = condition.getDefiningOp();
  auto isOpposite = [&](Value value) {
    return integerOf(value) == int(!holds);
  };
  if (isKernelParameter(condition)) {
    state(facts, holds ? formulas.of(condition) - one
                       : Polynomial() - formulas.of(condition));
  } else if (!op && joins.contains(condition.getParentBlock())) {
    // As `a and b` is, if it is kept in a variable.
    auto ways = sourcesOf(cast<BlockArgument>(condition));
    llvm::erase_if(ways,
                   [&](OpOperand *way) { return isOpposite(way->get()); });
    if (ways.size() == 1) {
      appendNew(facts, byBlock.at(ways[0]->getOwner()->getBlock()));
      add(facts, ways[0]->get(), holds, depth);
    }
  } else if (isa_and_present<XorOp>(op) && integerOf(op->getOperand(1)) == 1) {
    add(facts, op->getOperand(0), !holds, depth);
  } else if (holds ? isa_and_present<AndOp>(op) : isa_and_present<OrOp>(op)) {
    for (Value part : op->getOperands())
      add(facts, part, holds, depth);
  } else if (auto select = dyn_cast_if_present<SelectOp>(op)) {
    bool choosesFirst = isOpposite(select.getFalseValue());
    if (choosesFirst || isOpposite(select.getTrueValue())) {
      add(facts, select.getCondition(), choosesFirst, depth);
      add(facts, choosesFirst ? select.getTrueValue() : select.getFalseValue(),
          holds, depth);
    }
  } else if (isa_and_present<CmpOp>(op)) {
    for (const Polynomial &margin : formulas.marginsOf(condition, holds))
      state(facts, margin);
    // Of two that differ, one that is not the less is the greater.
    if (SmallVector<Polynomial, 2> ifEqual =
            formulas.marginsOf(condition, !holds);
        ifEqual.size() == 2)
      for (const Polynomial &margin : ifEqual)
        state(facts, margin - one, margin);
  }
}

void Knowledge::addOfCounter(Facts &facts, ForOp loop,
                             const Polynomial &counter) {
  Polynomial start = formulas.of(loop.getStart());
  Polynomial stop = formulas.of(loop.getStop());
  Polynomial step = formulas.of(loop.getStep());
  for (Direction direction : {Direction::up, Direction::down}) {
    bool isBySign = loop.getDirection() == Direction::by_sign;
    if (!isBySign && loop.getDirection() != direction)
      continue;
    Polynomial sign =
        Polynomial::ofConstant(direction == Direction::up ? 1 : -1);
    Polynomial movesSo = sign * step - one;
    state(facts, sign * (stop - counter) - one,
          isBySign ? movesSo : Polynomial());
    if (loop.getOverflow() != Overflow::wraps)
      state(facts, sign * (counter - start), isBySign ? movesSo : Polynomial());
  }
  if (Value last = lasts.lookup(loop))
    state(facts, formulas.of(last) - counter, step - one);
}

/// For one to which each round of a loop that counts by 1 adds the same.
std::optional<Polynomial> Knowledge::asRunningSum(BlockArgument carried) {
  Block *header = carried.getOwner();
  auto loop = dyn_cast<ForOp>(header->getParentOp());
  if (!loop || !header->isEntryBlock() || integerOf(loop.getStep()) != 1 ||
      loop.getOverflow() == Overflow::wraps)
    return std::nullopt;
  unsigned index = carried.getArgNumber() - 1;
  auto sum = loop.getContinue().getValues()[index].getDefiningOp<AddOp>();
  if (!sum || sum.getLhs() != carried ||
      !precedes(formulas.of(sum.getRhs()), header))
    return std::nullopt;
  Polynomial rounds = formulas.of(loop.getCounter());
  rounds = rounds - formulas.of(loop.getStart());
  Polynomial added = rounds * formulas.of(sum.getRhs());
  return added + formulas.of(loop.getInitial()[index]);
}

std::optional<Polynomial> Knowledge::beforeWrapping(Value value) {
  Operation *op = value.getDefiningOp();
  if (!scalarTypeOf(value.getType()).isInteger())
    return std::nullopt;
  if (!op)
    return asRunningSum(cast<BlockArgument>(value));
  if (!isa<AddOp, SubOp, MulOp, CastOp>(op) ||
      !scalarTypeOf(op->getOperand(0).getType()).isInteger())
    return std::nullopt;
  Polynomial left = formulas.of(op->getOperand(0));
  if (isa<CastOp>(op))
    return left;
  Polynomial right = formulas.of(op->getOperand(1));
  return isa<AddOp>(op)   ? left + right
         : isa<SubOp>(op) ? left - right
                          : left * right;
}

Facts Knowledge::of(unsigned number) {
  Symbol symbol = formulas.symbol(number);
  Polynomial own = Polynomial::ofSymbol(number);
  Facts facts;
  if (symbol.isPlace()) {
    Coordinate count = symbol.coordinate == Coordinate::thread_idx
                           ? Coordinate::block_dim
                           : Coordinate::grid_dim;
    state(facts, own);
    state(facts, formulas.position(count, symbol.axis) - one - own);
  } else if (symbol.kind == Symbol::Kind::Counter) {
    addOfCounter(facts, loopCountedBy(symbol.value), own);
  }
  if (symbol.kind != Symbol::Kind::Number)
    return facts;
  Operation *op = symbol.value.getDefiningOp();
  // Wrapping raises only what is too low, and lowers only what is too high.
  if (std::optional<Polynomial> exact = beforeWrapping(symbol.value)) {
    Interval fitting = Interval::whole(scalarTypeOf(symbol.value.getType()))
                           .intersect({-farthest, farthest});
    state(facts, *exact - own, *exact - Polynomial::ofConstant(fitting.low));
    state(facts, own - *exact, Polynomial::ofConstant(fitting.high) - *exact);
  }
  if (!isa_and_present<FloorDivOp, ShrOp, ModOp, AndOp, OrOp, XorOp, MinOp,
                       MaxOp>(op))
    return facts;
  Polynomial left = formulas.of(op->getOperand(0));
  Polynomial right = formulas.of(op->getOperand(1));
  if (isa<MinOp, MaxOp>(op)) {
    for (const Polynomial &side : {left, right})
      state(facts, isa<MinOp>(op) ? side - own : own - side);
    return facts;
  }
  if (isa<AndOp>(op)) {
    for (const Polynomial &mask : {left, right}) {
      state(facts, own, mask);
      state(facts, mask - own, mask);
    }
    return facts;
  }
  // Each is the sum, less the common bits once or twice.
  if (isa<OrOp, XorOp>(op)) {
    for (const Polynomial &mask : {left, right})
      state(facts, left + right - own, mask);
    return facts;
  }
  if (isa<ShrOp>(op)) {
    int64_t count = right.asConstant().value_or(-1);
    right = Polynomial::ofConstant(
        count >= 0 && count < 31 ? int64_t(1) << count : 0);
  }
  Polynomial remainder = isa<ModOp>(op) ? own : left - own * right;
  state(facts, remainder, right - one);
  state(facts, right - one - remainder, right - one);
  if (isa<ModOp>(op))
    state(facts, left - own, left);
  return facts;
}

Polynomial Knowledge::formulaFor(Symbol symbol, Value value) {
  if (symbol.kind == Symbol::Kind::Number)
    return formulas.of(value);
  unsigned axis = symbol.axis;
  while (auto view = value.getDefiningOp<ViewOp>()) {
    auto slice = dyn_cast<SliceOp>(*view);
    if (slice && slice.getAxis() == axis)
      return formulas.of(slice.getCount());
    if (auto pick = dyn_cast<PickOp>(*view))
      axis += axis >= pick.getAxis();
    else if (!slice && !isa<WidenOp>(*view))
      break;
    value = view.getSource();
  }
  return formulas.extent(value, axis);
}

std::optional<Knowledge::Carried> Knowledge::carriedAs(unsigned number) {
  Symbol symbol = formulas.symbol(number);
  auto argument = dyn_cast_if_present<BlockArgument>(symbol.value);
  if (!argument || joins.contains(argument.getOwner()))
    return std::nullopt;
  SmallVector<Carried::Way, 2> entries;
  SmallVector<Carried::Way, 2> later;
  for (OpOperand *source : sourcesOf(argument)) {
    Block *from = source->getOwner()->getBlock();
    (dominance.dominates(argument.getOwner(), from) ? later : entries)
        .push_back({formulaFor(symbol, source->get()), from});
  }
  if (entries.size() != 1 || later.empty() ||
      !precedes(entries[0].value, argument.getOwner()))
    return std::nullopt;
  return Carried{argument.getOwner(), entries[0], std::move(later)};
}

bool Knowledge::precedes(const Polynomial &formula, Block *header) const {
  return llvm::all_of(formula.symbols(), [&](unsigned number) {
    Value value = formulas.symbol(number).value;
    return !value ||
           order.lookup_or(value, SIZE_MAX) < numberOf(header->getArgument(0));
  });
}

/// What a loop only passes round, as in `a, b = b, a`, is what it began with.
SmallVector<Knowledge::Case, 2> Knowledge::casesOfSwapped(unsigned number) {
  SmallVector<Case, 2> cases;
  SetVector<unsigned> swapped;
  swapped.insert(number);
  Block *header = formulas.symbol(number).value.getParentBlock();
  for (size_t next = 0; next < swapped.size(); ++next) {
    std::optional<Carried> carried = carriedAs(swapped[next]);
    if (!carried || carried->header != header)
      return {};
    cases.push_back({carried->first.value});
    for (const Carried::Way &way : carried->later) {
      SmallVector<unsigned> symbols = way.value.symbols();
      if (symbols.size() != 1 ||
          way.value.terms != Polynomial::ofSymbol(symbols[0]).terms)
        return {};
      swapped.insert(symbols[0]);
    }
  }
  return cases;
}

SmallVector<Knowledge::Case, 2> Knowledge::casesOf(unsigned number) {
  Symbol symbol = formulas.symbol(number);
  SmallVector<Case, 2> cases;
  if (symbol.kind != Symbol::Kind::Number &&
      symbol.kind != Symbol::Kind::Extent)
    return cases;
  Value value = symbol.value;
  Operation *op = value.getDefiningOp();
  if (auto select = dyn_cast_if_present<SelectOp>(op);
      select || value.getType().isInteger(1)) {
    for (bool holds : {true, false}) {
      bool isBool = value.getType().isInteger(1);
      Case &each = cases.emplace_back(
          Case{isBool ? Polynomial::ofConstant(holds)
                      : formulaFor(symbol, holds ? select.getTrueValue()
                                                 : select.getFalseValue())});
      add(each.facts, isBool ? value : select.getCondition(), holds);
    }
  } else if (isa_and_present<MinOp, MaxOp>(op)) {
    for (unsigned side : {0, 1}) {
      Case &each = cases.emplace_back(Case{formulas.of(op->getOperand(side))});
      Polynomial lead = each.value - formulas.of(op->getOperand(!side));
      state(each.facts, isa<MaxOp>(op) ? lead : Polynomial() - lead);
    }
  } else if (!op && joins.contains(value.getParentBlock())) {
    for (OpOperand *source : sourcesOf(cast<BlockArgument>(value)))
      cases.push_back({formulaFor(symbol, source->get()),
                       byBlock.at(source->getOwner()->getBlock())});
  } else if (!op) {
    cases = casesOfSwapped(number);
  }
  if (cases.size() > maxCases)
    cases.clear();
  return cases;
}
