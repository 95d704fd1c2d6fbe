// Code that is correct LLVM IR, but comes out wrong on a GPU.

#include "GpuStages.h"
#include "Ptxas/Conventions.h"
#include "Ptxas/Shields.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace llvm::PatternMatch;

/// LLVM 22 turns `x < 0 ? x : 0` into a `min`, which gives -0 for -0. A freeze
/// hides the pattern, unless its `min` or `max` would give the right zero.
static void keepSignOfZero(Instruction &instruction) {
  auto *choice = dyn_cast<SelectInst>(&instruction);
  auto *test = choice ? dyn_cast<FCmpInst>(choice->getCondition()) : nullptr;
  if (!test || none_of(choice->operand_values(), match_fn(m_AnyZeroFP())))
    return;
  Value *a = nullptr;
  Value *b = nullptr;
  SelectPatternFlavor flavor = matchSelectPattern(choice, a, b).Flavor;
  if (flavor != SPF_FMINNUM && flavor != SPF_FMAXNUM)
    return;
  bool holdsForZeros = test->getPredicate() & CmpInst::FCMP_OEQ;
  Value *forZeros =
      holdsForZeros ? choice->getTrueValue() : choice->getFalseValue();
  if (flavor != SPF_FMAXNUM || !match(forZeros, m_PosZeroFP()))
    choice->setCondition(IRBuilder<>(choice).CreateFreeze(test));
}

/// From sm_90, LLVM 22 converts a signed true, which is -1, to a bfloat16 of 1.
static void chooseSignedTruth(Instruction &cast) {
  Value *truth = nullptr;
  Type *type = cast.getType();
  if (!match(&cast, m_SIToFP(m_Value(truth))) ||
      !truth->getType()->isIntOrIntVectorTy(1) ||
      !type->getScalarType()->isBFloatTy())
    return;
  cast.replaceAllUsesWith(IRBuilder<>(&cast).CreateSelect(
      truth, ConstantFP::get(type, -1), ConstantFP::getZero(type)));
}

/// A number's bits, in a register that no float instruction has written and
/// that LLVM knows nothing of.
static Value *movedBits(IRBuilder<> &builder, Value *number) {
  unsigned width = number->getType()->getScalarSizeInBits();
  Type *word = builder.getIntNTy(width);
  char kind = width == 16 ? 'h' : width == 32 ? 'r' : 'l';
  CallInst *moved = builder.CreateCall(
      InlineAsm::get(FunctionType::get(word, word, false),
                     formatv("mov.b{0} $0, $1;", width).str(),
                     formatv("={0},{0}", kind).str(), /*hasSideEffects=*/false),
      builder.CreateBitCast(number, word));
  moved->setDoesNotAccessMemory();
  return moved;
}

/// LLVM 22 turns `count < 64 ? x << count : 0` into PTX's clamping shift, which
/// sees only the count's low 32 bits. Moving the count hides the pattern.
static void hideGuardedShift(Instruction &shift) {
  Value *count = nullptr;
  if (!match(&shift, m_LogicalShift(m_Value(), m_Value(count))) ||
      !is_contained({16, 32, 64}, shift.getType()->getScalarSizeInBits()) ||
      shift.getType()->isVectorTy() || isa<Constant>(count) ||
      none_of(shift.users(), IsaPred<SelectInst>))
    return;
  IRBuilder<> builder(&shift);
  shift.setOperand(1, movedBits(builder, count));
}

static bool isSplit(const StoreInst &store) {
  return store.getAlign().value() * 8 <
         store.getValueOperand()->getType()->getScalarSizeInBits();
}

/// Whether a part of the bits may be stored from the register that they are in.
static bool reachesNarrowStore(Instruction &bits) {
  SmallSetVector<Value *, 8> reached;
  reached.insert(&bits);
  for (size_t next = 0; next < reached.size(); ++next) {
    Value *value = reached[next];
    bool isNarrower = value->getType()->getScalarSizeInBits() <
                      bits.getType()->getScalarSizeInBits();
    for (User *user : value->users()) {
      if (auto *store = dyn_cast<StoreInst>(user);
          store && (isNarrower || isSplit(*store)))
        return true;
      if (isa<BitCastInst>(user) ||
          (user->getType()->isIntOrIntVectorTy() && !isa<CmpInst>(user)))
        reached.insert(user);
    }
  }
  return false;
}

/// A float instruction may have written it, whatever its type.
static bool isWordFromAssembly(const Instruction &instruction) {
  const auto *part = dyn_cast<ExtractValueInst>(&instruction);
  const auto *call =
      dyn_cast<CallInst>(part ? part->getAggregateOperand() : &instruction);
  return call && call->isInlineAsm() && instruction.getType()->isIntegerTy() &&
         instruction.getType()->getIntegerBitWidth() >= 16;
}

/// LLVM keeps floats and integers in the same registers, and stores the low
/// part of one with a narrow `st`. If a float instruction wrote the register,
/// ptxas 13.0 converts the number instead: `st.b8` of 11.0 stores 11. That
/// befalls misaligned floats, and bit casts and results of assembly that are
/// narrowed.
static void moveBitsBeforeNarrowStore(Instruction &instruction) {
  IRBuilder<> builder(&instruction);
  if (auto *store = dyn_cast<StoreInst>(&instruction)) {
    Value *value = store->getValueOperand();
    if (!value->getType()->isFPOrFPVectorTy() || !isSplit(*store))
      return;
    auto *vector = dyn_cast<FixedVectorType>(value->getType());
    Value *bits = vector ? PoisonValue::get(VectorType::getInteger(vector))
                         : movedBits(builder, value);
    for (unsigned at = 0; vector && at < vector->getNumElements(); ++at)
      bits = builder.CreateInsertElement(
          bits, movedBits(builder, builder.CreateExtractElement(value, at)),
          at);
    store->setOperand(0, bits);
  } else if (isa<BitCastInst>(instruction) &&
             instruction.getType()->isIntegerTy() &&
             instruction.getOperand(0)->getType()->isFloatingPointTy() &&
             reachesNarrowStore(instruction)) {
    instruction.replaceAllUsesWith(
        movedBits(builder, instruction.getOperand(0)));
    instruction.eraseFromParent();
  } else if (isWordFromAssembly(instruction) &&
             reachesNarrowStore(instruction)) {
    builder.SetInsertPoint(instruction.getNextNode());
    Value *moved = movedBits(builder, &instruction);
    instruction.replaceUsesWithIf(
        moved, [&](Use &use) { return use.getUser() != moved; });
  }
}

void kjit::backend::avoidGpuMiscompiles(Module &module, bool isOptimised) {
  pinConventions(module);
  for (Function &function : module) {
    for (Instruction &instruction :
         make_early_inc_range(instructions(function))) {
      hideGuardedShift(instruction);
      keepSignOfZero(instruction);
      chooseSignedTruth(instruction);
      moveBitsBeforeNarrowStore(instruction);
    }
    shieldNegations(function, isOptimised);
    shieldNaNs(function);
    shieldChosenHalves(function);
  }
}
