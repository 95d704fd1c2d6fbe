// Code that is correct LLVM IR, but that LLVM optimises wrongly.

#include "Stages.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

/// What a choice that compares floats gives if one of them is NaN.
static Value *choiceForNaN(SelectInst &choice) {
  bool holds = CmpInst::isUnordered(
      cast<CmpInst>(choice.getCondition())->getPredicate());
  return holds ? choice.getTrueValue() : choice.getFalseValue();
}

/// LLVM 22 drops the second of two clamps to one bound, even if only that one
/// replaces a NaN. Then the second alone gives the result.
static void skipFirstClamp(SelectInst &second) {
  Value *clamped = nullptr;
  Value *bound = nullptr;
  SelectPatternFlavor flavor =
      matchSelectPattern(&second, clamped, bound).Flavor;
  if (flavor != SPF_FMINNUM && flavor != SPF_FMAXNUM)
    return;
  if (choiceForNaN(second) == clamped)
    std::swap(clamped, bound);
  auto *first = dyn_cast<SelectInst>(clamped);
  Value *a = nullptr;
  Value *b = nullptr;
  if (!first || matchSelectPattern(first, a, b).Flavor != flavor)
    return;
  Value *number = choiceForNaN(*first);
  if (std::minmax(a, b) != std::minmax(number, bound))
    return;
  // Others may use the comparison.
  Instruction *test = cast<Instruction>(second.getCondition())->clone();
  test->insertBefore(second.getIterator());
  test->replaceUsesOfWith(first, number);
  second.setCondition(test);
  second.replaceUsesOfWith(first, number);
}

void kjit::backend::avoidWrongCombining(Function &function) {
  for (Instruction &instruction : instructions(function))
    if (auto *choice = dyn_cast<SelectInst>(&instruction);
        choice && choice->getType()->isFloatingPointTy())
      skipFirstClamp(*choice);
}
