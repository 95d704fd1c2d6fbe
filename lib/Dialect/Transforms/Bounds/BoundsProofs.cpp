// Bounds are proved on a copy of the module, which takes the first passes of a
// variant. There each index is two checks of a comparison. One that those
// passes remove has held, or stood where nothing runs or nothing is used.

#include "kjit/Dialect/Transforms/BoundsProofs.h"

#include "Prover.h"
#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Analysis/Threads.h"
#include "kjit/Dialect/IR/ScalarBuilder.h"
#include "kjit/Dialect/Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

/// The number of a `kj.checked_index`, which its copies and their checks keep.
static constexpr StringLiteral siteAttribute = "kj.site";

/// Whether sums and products make an index or a side of a comparison of it, so
/// that it matters whether those overflow.
static bool mayDecideIndex(Value parameter) {
  SetVector<Value> made;
  made.insert(parameter);
  for (size_t next = 0; next < made.size(); ++next)
    for (Value value = made[next]; OpOperand &use : value.getUses()) {
      Operation *op = use.getOwner();
      if (isa<CheckedIndexOp, SliceIndicesOp, CmpOp, AllocOp>(op))
        return true;
      if (auto branch = dyn_cast<BranchOp>(op))
        made.insert(branch.getDest()->getArgument(use.getOperandNumber()));
      else if (isa<AddOp, SaturatingAddOp, SubOp, MulOp, NegOp, FloorDivOp,
                   ModOp, ShlOp, ShrOp, MinOp, MaxOp, SelectOp, CastOp,
                   WrapIndexOp>(op) &&
               op->getResult(0).getType().isInteger() &&
               !(isa<ModOp>(op) && use.getOperandNumber() == 0))
        made.insert(op->getResult(0));
    }
  return false;
}

static std::vector<unsigned> assumeSmallNumbers(ModuleOp module,
                                                FuncOp kernel) {
  setFacts(module, {.smallArrays = true, .smallGrid = true});
  std::vector<unsigned> parameters;
  for (BlockArgument parameter : kernel.getArguments())
    if (parameter.getType().isInteger() &&
        parameter.getType().getIntOrFloatBitWidth() >= 32 &&
        mayDecideIndex(parameter)) {
      stateSmall(parameter);
      parameters.push_back(parameter.getArgNumber());
    }
  return parameters;
}

/// The ranges can find a product to be exact, but not a shift.
static void multiplyForShifts(ModuleOp module) {
  for (ShlOp shift : collect<ShlOp>(module)) {
    WideInt count = integerOf(shift.getRhs()).value_or(-1);
    if (count < 0 || count >= WideInt(scalarTypeOf(shift.getType()).bits()) - 1)
      continue;
    ScalarBuilder b(shift);
    Value factor = b.like(shift, WideInt(1) << int(count));
    shift.replaceAllUsesWith(b.binary(BinaryKind::Mul, shift.getLhs(), factor));
    shift.erase();
  }
}

static LogicalResult prepare(ModuleOp module) {
  multiplyForShifts(module);
  PassManager manager(module.getContext());
  manager.enableVerifier(false);
  manager.addNestedPass<FuncOp>(createExpandExpressions());
  manager.addPass(createInline());
  OpPassManager &functions = manager.nest<FuncOp>();
  functions.addPass(createPlaceIndexChecks({.forProofs = true}));
  functions.addPass(createExpandIndices());
  functions.addPass(createSimplify());
  functions.addPass(createExposeExtents());
  functions.addPass(createApplyRanges());
  functions.addPass(createSimplify());
  functions.addPass(createFormLoops());
  return manager.run(module);
}

FailureOr<BoundsProofs> kj::proveBounds(ModuleOp general, bool smallNumbers) {
  BoundsProofs result;
  if (collect<CheckedIndexOp>(general).empty())
    return result;
  OwningOpRef<ModuleOp> module = general.clone();
  std::vector<Proof> proofs;
  module->walk([&](CheckedIndexOp index) {
    index->setAttr(siteAttribute,
                   Builder(index).getIndexAttr(int64_t(proofs.size())));
    proofs.push_back(always);
  });
  FuncOp kernel = kernelAmong(*module);
  std::vector<unsigned> small;
  if (kernel && smallNumbers)
    small = assumeSmallNumbers(*module, kernel);
  if (failed(prepare(*module)))
    return failure();

  ConditionWriter writer;
  for (FuncOp function : module->getOps<FuncOp>()) {
    std::optional<Prover> prover;
    for (CheckOp check : collect<CheckOp>(function)) {
      auto site = check->getAttrOfType<IntegerAttr>(siteAttribute);
      if (!site || !proofs[site.getInt()])
        continue;
      if (!prover)
        prover.emplace(function, function == kernel ? &writer : nullptr);
      Proof &proof = proofs[site.getInt()];
      proof = both(std::move(proof),
                   prover->prove(check.getCondition(), check->getBlock()));
    }
  }
  for (const Proof &proof : proofs)
    result.needs.push_back(proof ? std::optional(writer.require(*proof))
                                 : std::nullopt);
  result.launch = writer.finish();
  result.launch.smallParameters = std::move(small);
  return result;
}

static void drop(CheckedIndexOp index) {
  index.replaceAllUsesWith(index.getPosition());
  index.erase();
}

void kj::dropProvenChecks(ModuleOp variant, const BoundsProofs &proofs,
                          uint64_t metConditions) {
  for (auto [index, needs] :
       llvm::zip(collect<CheckedIndexOp>(variant), proofs.needs))
    if (needs && !(*needs & ~metConditions))
      drop(index);
}

void kj::dropDefaultChecks(ModuleOp variant) {
  for (CheckedIndexOp index : collect<CheckedIndexOp>(variant))
    if (!index.getRequired())
      drop(index);
}
