// Turns each `kj.checked_index` into checks where what comes of it is used.
//
// Mostly that is sure to happen, and the check goes where the index is.
// Otherwise a load with a stray index gives 0 and touches nothing. What is made
// of it has a flag beside it, with what the error will say, up to where its use
// is sure.

#include "../LoopBuilder.h"
#include "../Loops/Checks.h"
#include "Uses.h"
#include "kjit/Dialect/Analysis/Flow.h"
#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Transforms/Passes.h"
#include "kjit/Dialect/Transforms/Remarks.h"
#include "kjit/Support/Text.h"

#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_PLACEINDEXCHECKS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

/// Once a function has so many flags, its other indices are checked at once.
static constexpr size_t maxFlags = 20'000;

static Value extentOf(ScalarBuilder &b, CheckedIndexOp index) {
  OperandRange shape = index.getShape();
  std::optional<WideInt> axis = integerOf(index.getAxis());
  if (axis.value_or(-1) >= 0)
    return shape[size_t(*axis)];
  Value extent = b.index(1);
  for (auto [number, own] : llvm::enumerate(shape))
    extent = axis ? b.binary(BinaryKind::Mul, extent, own, /*exact=*/true)
                  : b.select(b.compare(Comparison::Eq, index.getAxis(),
                                       b.index(int64_t(number))),
                             own, extent);
  return extent;
}

/// What the error says, if it is no constant.
static SmallVector<Value> shownBy(CheckedIndexOp index) {
  SmallVector<Value> shown{index.getIndex(), index.getAxis()};
  llvm::append_range(shown, index.getShape());
  return shown;
}

static void emitCheck(ScalarBuilder &b, Value isInside, ArrayRef<Value> shown) {
  SmallVector<std::string> text{"index "};
  SmallVector<Value> values;
  auto show = [&](Value number, std::string_view after) {
    if (std::optional<Scalar> constant = constantOf(number)) {
      text.back() += concat(*constant);
    } else {
      values.push_back(number);
      text.emplace_back();
    }
    text.back() += after;
  };
  show(shown[0], " is out of bounds for ");
  text.back() += integerOf(shown[1]) == -1 ? ".flat" : "axis ";
  if (integerOf(shown[1]) != -1)
    show(shown[1], "");
  text.back() += " of an array of shape (";
  ArrayRef<Value> shape = shown.drop_front(2);
  for (auto [axis, extent] : llvm::enumerate(shape))
    show(extent, axis + 1 < shape.size() ? ", " : shape.size() == 1 ? "," : "");
  text.back() += ")";
  CheckOp::create(b, isInside, CheckedIndexOp::exception,
                  b.getStrArrayAttr(llvm::to_vector_of<StringRef>(text)),
                  values);
}

/// Whether it is the same wherever the function has it.
static bool isFixed(Value value) {
  Operation *op = value.getDefiningOp();
  auto dim = dyn_cast_if_present<DimOp>(op);
  return constantOf(value) ||
         (dim && dim.getArray().getParentBlock()->isEntryBlock() &&
          !dim.getArray().getDefiningOp());
}

namespace {

/// A bool that is true unless a value comes of a stray index, and then what the
/// error says.
using Flag = SmallVector<Value>;

/// The loads that must not be made unless a bool holds.
using Guards = llvm::MapVector<Operation *, SmallVector<Value, 2>>;

/// A value and what uses it. An `OpOperand` would move as a branch gets flags.
using Use = std::pair<Value, Operation *>;

/// Places the checks of one index.
class Placer {
public:
  Placer(CheckedIndexOp index, const Uses &uses, bool forProofs)
      : index(index), uses(uses), forProofs(forProofs), b(index),
        extent(extentOf(b, index)), shown(shownBy(index)) {
    own = {b.compare(Comparison::Lt, b.cast(index.getPosition(), dtype::uint64),
                     b.cast(extent, dtype::uint64))};
    llvm::copy_if(shown, std::back_inserter(own), std::not_fn(isFixed));
  }

  /// `room` is in flags.
  void run(const DenseMap<Value, size_t> &order, Guards &guards, size_t &room) {
    SmallVector<Use> settled;
    SetVector<Value> unsure;
    if (!index.getEager() && !uses.isSure(index))
      unsure.insert(index);
    for (size_t next = 0; next < unsure.size() && unsure.size() <= room; ++next)
      for (Value value = unsure[next]; OpOperand &use : value.getUses()) {
        if (!isOriginal(use, order))
          continue;
        if (uses.settles(use))
          settled.emplace_back(value, use.getOwner());
        else
          unsure.insert_range(Uses::productsOf(use));
      }
    if (unsure.empty() || unsure.size() > room)
      return check(own, index);
    room -= unsure.size();

    SmallVector<Value> values = unsure.takeVector();
    std::ranges::sort(values, {}, [&](Value value) { return order.at(value); });
    for (Value value : values) {
      // A choice may be sure although what it chooses from is not.
      Flag flag = flagFor(value, guards);
      if (value != index && uses.isSure(value))
        check(flag, value.getDefiningOp());
      flags[value] = std::move(flag);
    }
    for (Value value : values)
      if (auto argument = dyn_cast<BlockArgument>(value))
        passFlags(argument);
    DenseSet<std::pair<Block *, Value>> tested;
    for (auto [value, user] : sorted(std::move(settled)))
      if (const Flag &flag = flags.at(value);
          !uses.isSure(value) &&
          tested.insert({user->getBlock(), flag[0]}).second)
        check(flag, user);
  }

private:
  /// Not one of a check or a flag.
  static bool isOriginal(OpOperand &use, const DenseMap<Value, size_t> &order) {
    return !isIndexCheck(use.getOwner()) &&
           llvm::all_of(Uses::productsOf(use),
                        [&](Value product) { return order.contains(product); });
  }

  /// So that the first use in each block comes first.
  static SmallVector<Use> sorted(SmallVector<Use> found) {
    llvm::MapVector<Block *, SmallVector<Use>> byBlock;
    for (Use use : found)
      byBlock[use.second->getBlock()].push_back(use);
    found.clear();
    for (auto &[block, within] : byBlock) {
      llvm::sort(within, [](Use one, Use other) {
        return one.second != other.second &&
               one.second->isBeforeInBlock(other.second);
      });
      found.append(within);
    }
    return found;
  }

  void check(const Flag &flag, Operation *before) {
    b.setInsertionPoint(before);
    if (forProofs)
      return emitGoals();
    const Value *carried = flag.begin() + 1;
    SmallVector<Value> said;
    for (Value part : shown)
      said.push_back(isFixed(part)
                         ? b.clone(*part.getDefiningOp())->getResult(0)
                         : *carried++);
    emitCheck(b, flag[0], said);
  }

  void emitGoals() {
    auto require = [&](Value goal) {
      CheckOp::create(b, goal, CheckedIndexOp::exception,
                      b.getStrArrayAttr({""}), ValueRange())
          ->setDiscardableAttrs(index->getDiscardableAttrDictionary());
    };
    require(b.compare(Comparison::Ge, index.getPosition(), b.index(0)));
    require(b.compare(Comparison::Lt, index.getPosition(), extent));
  }

  Flag flagOf(Value value) {
    if (auto found = flags.find(value);
        found != flags.end() && !uses.isSure(value))
      return found->second;
    Flag clear{b.constant(Scalar::ofBool(true))};
    for (Value part : llvm::drop_begin(own))
      clear.push_back(b.like(part, 0));
    return clear;
  }

  Flag choose(Value condition, const Flag &ifTrue, const Flag &ifFalse) {
    Flag chosen;
    for (auto [one, other] : llvm::zip(ifTrue, ifFalse))
      chosen.push_back(one == other ? one : b.select(condition, one, other));
    return chosen;
  }

  /// Those of its operands are known, unless it is an argument.
  Flag flagFor(Value value, Guards &guards) {
    if (value == index)
      return own;
    Operation *op = value.getDefiningOp();
    Flag flag;
    if (!op) {
      for (Value part : own)
        flag.push_back(
            value.getParentBlock()->addArgument(part.getType(), part.getLoc()));
      return flag;
    }
    b.setInsertionPoint(op);
    // The first stray index is the one to name.
    auto add = [&](const Flag &more) {
      flag = flag.empty() || flag == more ? more : choose(flag[0], more, flag);
    };
    auto select = dyn_cast<SelectOp>(op);
    for (Value used :
         op->getOperands().take_front(select ? 1 : op->getNumOperands()))
      if (flags.contains(used) && !uses.isSure(used))
        add(flags.at(used));
    if (select) {
      Flag ifTrue = flagOf(select.getTrueValue());
      add(choose(select.getCondition(), ifTrue,
                 flagOf(select.getFalseValue())));
    }
    if (flag.empty())
      flag = flagOf(value);
    if (Uses::isLoad(op))
      guards[op].push_back(flag[0]);
    return flag;
  }

  void passFlags(BlockArgument argument) {
    for (Block *from : argument.getOwner()->getPredecessors()) {
      auto branch = cast<BranchOp>(from->getTerminator());
      b.setInsertionPoint(branch);
      branch.getValuesMutable().append(
          flagOf(branch.getOperand(argument.getArgNumber())));
    }
  }

  CheckedIndexOp index;
  const Uses &uses;
  bool forProofs;
  ScalarBuilder b;
  Value extent;
  SmallVector<Value> shown;
  Flag own;
  DenseMap<Value, Flag> flags;
};

} // namespace

static void guard(Operation *load, ArrayRef<Value> conditions) {
  LoopBuilder b(load);
  Value all;
  for (Value condition : conditions)
    all = b.both(all, condition);
  auto read = [&] { return LoopBuilder::Values(b.clone(*load)->getResults()); };
  auto skip = [&] {
    return LoopBuilder::Values{ZeroOp::create(b, load->getResult(0).getType())};
  };
  load->replaceAllUsesWith(b.choose(all, read, skip));
  load->erase();
}

static void remarkOnLoops(FuncOp function, ArrayRef<CheckedIndexOp> indices) {
  DenseSet<Block *> looping = blocksOnCycles(function.getBody());
  for (CheckedIndexOp index : indices) {
    if (!looping.contains(index->getBlock()))
      continue;
    auto axis = int64_t(integerOf(index.getAxis()).value_or(-1));
    std::string which = axis >= 0 && index.getShape().size() > 1
                            ? concat("the index of axis ", axis)
                            : "this index";
    kj::remark(
        index.getLoc(), "checked-in-loop"_diag,
        concat(
            "a launch checks ", which,
            " for this loop, since nothing shows it to be in range; a guard or "
            "a clamp would, and `boundscheck=False` leaves the check out"));
  }
}

namespace {

struct PlaceIndexChecks : kj::impl::PlaceIndexChecksBase<PlaceIndexChecks> {
  using Base::Base;

  void runOnOperation() override {
    FuncOp function = getOperation();
    if (collect<CheckedIndexOp>(function).empty())
      return;
    IRRewriter rewriter(&getContext());
    (void)eraseUnreachableBlocks(rewriter, function.getBody());
    SmallVector<CheckedIndexOp> indices = collect<CheckedIndexOp>(function);
    if (!forProofs)
      remarkOnLoops(function, indices);
    DenseMap<Value, size_t> order = numberValues(function);
    Uses uses(function, indices, forProofs);
    Guards guards;
    size_t room = maxFlags;
    for (CheckedIndexOp index : indices)
      Placer(index, uses, forProofs).run(order, guards, room);
    // From the end, so that each split moves few operations.
    for (auto &[load, conditions] : llvm::reverse(guards))
      guard(load, conditions);
    for (CheckedIndexOp index : indices)
      rewriter.replaceOp(index, index.getPosition());
    numPlaced += indices.size();
  }
};

} // namespace
