// ptxas 13.0 forgets in two places that a float may be NaN:
//
// - It takes `max(min(x, 1), 0)` for a saturation, which gives 0 and not 1.
// - It knows the range of a float32 `abs` and of some approximate functions,
//   and decides `abs(x) > -1` by that alone.

#include "Shields.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using kjit::backend::shield;

/// Whether its result is one of its operands.
static bool isChoice(const Value *value) {
  const auto *call = dyn_cast<IntrinsicInst>(value);
  return isa<SelectInst, PHINode>(value) ||
         (call && is_contained({Intrinsic::minimumnum, Intrinsic::maximumnum,
                                Intrinsic::minnum, Intrinsic::maxnum},
                               call->getIntrinsicID()));
}

/// Whether it may be `min(x, 1)` of a NaN.
static bool mayCapNaN(Value *value) {
  while (isa<FPExtInst, FPTruncInst>(value))
    value = cast<Instruction>(value)->getOperand(0);
  if (!isChoice(value) || isa<PHINode>(value))
    return false;
  auto operands = cast<Instruction>(value)->operand_values();
  return any_of(operands, match_fn(m_FPOne())) &&
         any_of(operands, [](Value *operand) {
           return operand->getType()->isFloatingPointTy() &&
                  !isa<Constant>(operand) &&
                  !match(operand, m_Intrinsic<Intrinsic::maximumnum>(
                                      m_Value(), m_NonNaN()));
         });
}

/// Whether it may be a `max` with 0, which ptxas may also find by folding.
static bool mayFloor(Instruction &op) {
  Value *a = nullptr;
  Value *b = nullptr;
  if (match(&op, m_Select(m_Value(), m_Value(a), m_Value(b)))) {
    auto *test = dyn_cast<FCmpInst>(op.getOperand(0));
    if (!test || !(is_contained(test->operand_values(), a) ||
                   is_contained(test->operand_values(), b)))
      return false;
  } else if (!match(&op, m_Intrinsic<Intrinsic::maximumnum>(m_Value(a),
                                                            m_Value(b))) &&
             !match(&op,
                    m_Intrinsic<Intrinsic::maxnum>(m_Value(a), m_Value(b)))) {
    // The code generator starts this cast with one.
    return match(&op, m_Intrinsic<Intrinsic::fptoui_sat>());
  }
  return !match(a, m_NonZeroFP()) && !match(b, m_NonZeroFP());
}

static void shieldSaturation(Instruction &op) {
  if (mayFloor(op))
    for (Use &operand : op.operands())
      if (operand->getType()->isFloatingPointTy() && mayCapNaN(operand))
        shield(operand);
}

/// A set of the ranges that ptxas knows.
using Ranges = unsigned;
static constexpr Ranges fromZero = 1;
static constexpr Ranges upToZero = 2;
static constexpr Ranges withinOne = 4;

/// ptxas inlines, so anything may come from another function.
static bool isFromElsewhere(const Value *value) {
  if (const auto *argument = dyn_cast<Argument>(value))
    return argument->getParent()->getCallingConv() != CallingConv::PTX_Kernel;
  return isa<ExtractValueInst, CallInst>(value) && !isa<IntrinsicInst>(value);
}

/// Those within which the value lies.
static Ranges rangesOf(const Value *value) {
  const auto *call = dyn_cast<IntrinsicInst>(value);
  StringRef name = call ? call->getCalledFunction()->getName() : "";
  if (name.contains("fabs") || name.contains("ex2") || name.contains("exp2"))
    return fromZero;
  if (name.contains("sin") || name.contains("cos") || name.contains("tanh"))
    return withinOne;
  return isFromElsewhere(value) ? ~0U : 0;
}

/// Those for which the value, if it is constant, decides a comparison.
static Ranges rangesDecidedBy(const Value *value) {
  const auto *constant = dyn_cast<ConstantFP>(value);
  if (!constant || !constant->getValue().isFinite())
    return isFromElsewhere(value) ? ~0U : 0;
  float number = constant->getValue().convertToFloat();
  return (number <= 0 ? fromZero : 0) | (number >= 0 ? upToZero : 0) |
         (std::abs(number) >= 1 ? withinOne : 0);
}

/// `own` of each float32 operand, and of all that it may have been chosen from.
static DenseMap<const Value *, Ranges> spread(Function &function,
                                              Ranges (*own)(const Value *)) {
  DenseMap<const Value *, Ranges> found;
  SmallVector<std::pair<const Instruction *, Ranges>> pending;
  for (Instruction &op : instructions(function))
    for (const Value *operand : op.operand_values())
      if (Ranges ranges = operand->getType()->isFloatTy() ? own(operand) : 0) {
        found[operand] = ranges;
        pending.emplace_back(&op, ranges);
      }
  while (!pending.empty()) {
    auto [op, ranges] = pending.pop_back_val();
    if (op->getOpcode() == Instruction::FNeg)
      ranges = (ranges & withinOne) | (ranges & fromZero ? upToZero : 0) |
               (ranges & upToZero ? fromZero : 0);
    else if (!isChoice(op))
      continue;
    if (Ranges added = ranges & ~found[op]) {
      found[op] |= added;
      for (const User *user : op->users())
        pending.emplace_back(cast<Instruction>(user), added);
    }
  }
  return found;
}

void kjit::backend::shieldNaNs(Function &function) {
  SmallVector<FCmpInst *> comparisons;
  for (Instruction &op : instructions(function))
    if (auto *test = dyn_cast<FCmpInst>(&op);
        test && test->getOperand(0)->getType()->isFloatTy() &&
        test->isRelational())
      comparisons.push_back(test);
  if (!comparisons.empty()) {
    auto known = spread(function, rangesOf);
    auto deciding = spread(function, rangesDecidedBy);
    for (FCmpInst *test : comparisons)
      for (unsigned side : {0, 1})
        if (known.lookup(test->getOperand(side)) &
            deciding.lookup(test->getOperand(1 - side)))
          shield(test->getOperandUse(side));
  }
  for (Instruction &op : instructions(function))
    shieldSaturation(op);
}
