#include "Sizes.h"

#include "Checks.h"
#include "kjit/Types/MathFunctions.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

static uint64_t sizeOfLibraryCall(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), std::mem_fn(&Type::isF64)) ? 120
                                                                        : 30;
}

uint64_t kj::ownSize(Operation *op) {
  return TypeSwitch<Operation *, uint64_t>(op)
      .Case<ConstantOp, ZeroOp, DimOp, StrideOp, ComplexOp, RealOp, ImagOp,
            TransposeOp, WidenOp, NewAxisOp, BranchOp, ContinueOp, LocalOp,
            SharedOp, TableOp, FuncOp>([](auto) { return 0; })
      .Case([](CastOp cast) { return !cast.keepsValue(); })
      .Case<LoadOp, StoreOp, AtomicOp>(
          [](auto access) { return 1 + access.getIndices().size(); })
      .Case<ForOp, SliceOp, PickOp>([](auto) { return 3; })
      .Case<FloorDivOp, ModOp>([](auto division) {
        auto divisor = uint64_t(integerOf(division.getRhs()).value_or(0));
        return division.getType().isUnsignedInteger() ||
                       llvm::isPowerOf2_64(divisor)
                   ? 1
                   : 6;
      })
      .Case([&](MathOp math) {
        bool isOneInstruction =
            findMathFunction(math.getFunction())->isIntrinsic ||
            (math.getApproximate() && math.getType().isF32());
        return isOneInstruction ? 1 : sizeOfLibraryCall(op);
      })
      .Case([&](LibdeviceOp) { return sizeOfLibraryCall(op); })
      .Case<AllocOp, PrintOp, CallOp>([](auto) { return 50; })
      .Case([&](CheckOp) { return isIndexCheck(op) ? 1 : 8; })
      .Default([](Operation *) { return 1; });
}

uint64_t kj::sizeOf(Operation *op) {
  uint64_t size = 0;
  op->walk([&](Operation *part) { size += ownSize(part); });
  return size;
}

std::optional<int64_t> kj::roundsOver(ForOp loop, WideInt distance) {
  WideInt step = integerOf(loop.getStep()).value_or(0);
  if (!step || loop.getOverflow() == Overflow::wraps ||
      loop.getDirection() == (step > 0 ? Direction::down : Direction::up))
    return std::nullopt;
  return int64_t(
      std::clamp<WideInt>(-floorDivide(-distance, step), 0, INT32_MAX));
}

std::optional<int64_t> kj::fixedRounds(ForOp loop, Formulas &formulas) {
  Polynomial distance = formulas.of(loop.getStop());
  distance = distance - formulas.of(loop.getStart());
  std::optional<int64_t> constant = distance.asConstant();
  return constant && distance.isExact ? roundsOver(loop, *constant)
                                      : std::nullopt;
}
