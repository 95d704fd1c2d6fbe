#include "Knowledge.h"

#include "../Loops/Edits.h"
#include "kjit/Dialect/Analysis/Flow.h"

#include "mlir/IR/Dominance.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

/// A block keeps the first half of so many facts, and the latest.
static constexpr size_t maxFacts = 32;
static constexpr unsigned maxDepth = 8;
static constexpr size_t maxCases = 4;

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

  DominanceInfo dominance(function);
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
          return byBlock.contains(from) && isa<BranchOp>(from->back());
        }))
      joins.insert(block);
    byBlock[block] = std::move(facts);
  }
}

static void appendNew(Facts &facts, const Facts &more) {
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
  Operation *op = symbol.kind == Symbol::Kind::Number
                      ? symbol.value.getDefiningOp()
                      : nullptr;
  if (!isa_and_present<FloorDivOp, ShrOp, ModOp, AndOp>(op))
    return facts;
  Polynomial left = formulas.of(op->getOperand(0));
  Polynomial right = formulas.of(op->getOperand(1));
  if (isa<AndOp>(op)) {
    for (const Polynomial &mask : {left, right}) {
      state(facts, own, mask);
      state(facts, mask - own, mask);
    }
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
  return facts;
}

SmallVector<Knowledge::Case, 2> Knowledge::casesOf(unsigned number) {
  Symbol symbol = formulas.symbol(number);
  SmallVector<Case, 2> cases;
  if (symbol.kind != Symbol::Kind::Number)
    return cases;
  Value value = symbol.value;
  Operation *op = value.getDefiningOp();
  if (auto select = dyn_cast_if_present<SelectOp>(op);
      select || value.getType().isInteger(1)) {
    for (bool holds : {true, false}) {
      bool isBool = value.getType().isInteger(1);
      Case &each = cases.emplace_back(
          Case{isBool ? Polynomial::ofConstant(holds)
                      : formulas.of(holds ? select.getTrueValue()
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
      cases.push_back({formulas.of(source->get()),
                       byBlock.at(source->getOwner()->getBlock())});
  }
  if (cases.size() > maxCases)
    cases.clear();
  return cases;
}
