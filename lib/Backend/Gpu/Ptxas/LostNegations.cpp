// For sm_90 and sm_100, ptxas 12.6 to 13.0 fuses `max(max(a, -b), c)` of signed
// words into one instruction of three operands, and drops the minus; likewise
// with `min`. It finds negations by itself too, as in `(a - b) - a` or in the
// first turn of a loop that it unrolls. So any operand of an inner `min` or
// `max` that might be one is shielded.

#include "Shields.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

/// Whether ptxas may find it to be minus something, whatever its operands are.
static bool mayNegate(const Instruction &op) {
  if (match(&op, m_Mul(m_Value(), m_NonNegative())))
    return false;
  return is_contained({Instruction::Sub, Instruction::Mul, Instruction::SDiv,
                       Instruction::SRem},
                      op.getOpcode()) ||
         isa<ExtractValueInst>(op) ||
         (isa<CallInst>(op) && !isa<IntrinsicInst>(op));
}

/// Whether it may turn out to be one of its operands.
static bool mayPassOn(const Instruction &op) {
  return op.getType()->isIntOrIntVectorTy() &&
         !isa<LoadInst, CmpInst, MinMaxIntrinsic, FPToSIInst, FPToUIInst>(op);
}

static DenseSet<Value *> findPossibleNegations(Function &function) {
  SmallVector<Value *> pending;
  if (function.getCallingConv() != CallingConv::PTX_Kernel)
    append_range(pending, make_pointer_range(function.args()));
  for (Instruction &op : instructions(function))
    if (mayNegate(op))
      pending.push_back(&op);
  DenseSet<Value *> found;
  while (!pending.empty())
    if (Value *value = pending.pop_back_val(); found.insert(value).second)
      for (User *user : value->users())
        if (mayPassOn(*cast<Instruction>(user)))
          pending.push_back(user);
  return found;
}

/// The extremes of `kind` whose result may be the operand of another.
static SmallVector<MinMaxIntrinsic *> findInner(Function &function,
                                                Intrinsic::ID kind) {
  SmallVector<Value *> pending;
  for (Instruction &op : instructions(function)) {
    const auto *intrinsic = dyn_cast<IntrinsicInst>(&op);
    // ptxas inlines too.
    if (intrinsic ? intrinsic->getIntrinsicID() == kind
                  : isa<CallInst, ReturnInst>(op))
      append_range(pending, op.operands());
  }
  DenseSet<Value *> seen;
  SmallVector<MinMaxIntrinsic *> inner;
  while (!pending.empty()) {
    auto *op = dyn_cast<Instruction>(pending.pop_back_val());
    if (!op || !seen.insert(op).second)
      continue;
    if (auto *extreme = dyn_cast<MinMaxIntrinsic>(op);
        extreme && extreme->getIntrinsicID() == kind)
      inner.push_back(extreme);
    else if (isa<PHINode, SelectInst, CastInst, FreezeInst, InsertValueInst>(
                 op))
      append_range(pending, op->operands());
  }
  return inner;
}

static bool fitsWord(const Value *value) {
  return value->getType()->isIntegerTy() &&
         value->getType()->getIntegerBitWidth() <= 32;
}

/// The code generator would make `min` and `max` of these.
static void nameExtremes(Function &function) {
  for (Instruction &op : make_early_inc_range(instructions(function))) {
    Value *a = nullptr;
    Value *b = nullptr;
    if (!isa<SelectInst>(op) || !fitsWord(&op))
      continue;
    SelectPatternFlavor flavor = matchSelectPattern(&op, a, b).Flavor;
    if (flavor != SPF_SMIN && flavor != SPF_SMAX)
      continue;
    op.replaceAllUsesWith(IRBuilder<>(&op).CreateBinaryIntrinsic(
        getMinMaxIntrinsic(flavor), a, b));
    op.eraseFromParent();
  }
}

void kjit::backend::shieldNegations(Function &function, bool isOptimised) {
  nameExtremes(function);
  SmallVector<MinMaxIntrinsic *> inner;
  if (isOptimised) {
    inner = findInner(function, Intrinsic::smin);
    inner.append(findInner(function, Intrinsic::smax));
  } else {
    // ptxas also follows values through memory, and folds what LLVM has not.
    for (Instruction &op : instructions(function))
      if (auto *extreme = dyn_cast<MinMaxIntrinsic>(&op);
          extreme && extreme->isSigned())
        inner.push_back(extreme);
  }
  erase_if(inner, std::not_fn(fitsWord));
  if (inner.empty())
    return;
  DenseSet<Value *> negations = findPossibleNegations(function);
  for (MinMaxIntrinsic *extreme : inner)
    for (Use &operand : extreme->args())
      if (isOptimised ? negations.contains(operand) : !isa<Constant>(operand))
        shield(operand);
}
