#include "GpuCodePasses.h"

#include "../Common/CodePasses.h"
#include "../Common/LargeModules.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Scalar.h"

using namespace llvm;
using kjit::backend::GpuCodePasses;

static constexpr std::array needless{
    // For exceptions, collectors, instrumentation and the C library.
    "callbrprepare", "expand-memcmp", "fentry-insert",
    "fixup-statepoint-caller-saved", "gc-analysis", "gc-lowering",
    "lowerinvoke", "machine-sanmd", "mergeicmps", "objc-arc-contract",
    "partially-inline-libcalls", "post-inline-ee-instrument",
    "replace-with-veclib", "safe-stack", "shadow-stack-gc-lowering",
    "stack-frame-layout", "xray-instrumentation",
    // For what ptxas decides anew.
    "consthoist", "early-tailduplication", "machine-scheduler",
    "nary-reassociate", "slsr", "stack-slot-coloring"};

static constexpr StringLiteral accessWidening = "load-store-vectorizer";
static constexpr StringLiteral codePreparation = "codegenprepare";
static constexpr StringLiteral valueNumbering = "gvn";
static constexpr StringLiteral earlySharing = "early-cse";
static constexpr StringLiteral globalPlacement = "generic-to-nvvm";

std::vector<StringRef> GpuCodePasses::namedPasses() {
  std::vector<StringRef> names{accessWidening, codePreparation, valueNumbering,
                               earlySharing, globalPlacement};
  append_range(names, needless);
  return names;
}

/// Accesses merge only behind one that is aligned for more than itself, or in
/// a local array, whose alignment can be raised.
static bool mayStartWideAccess(const Instruction &op) {
  if (!isa<LoadInst, StoreInst>(op))
    return isa<AllocaInst>(op);
  return getLoadStoreAlignment(&op).value() >
         op.getDataLayout().getTypeStoreSize(getLoadStoreType(&op));
}

/// At each call of an internal function, NVPTX searches the function's uses for
/// one that is no call. This puts one first, which leaves no trace in the code.
static bool shortenSearchesOfUses(Module &module) {
  constexpr unsigned manyCalls = 256;
  bool found = false;
  for (Function &function : module) {
    if (!function.hasLocalLinkage() || !function.hasNUsesOrMore(manyCalls))
      continue;
    function.removeDeadConstantUsers();
    ConstantExpr::getPtrToInt(&function, Type::getInt64Ty(module.getContext()));
    found = true;
  }
  return found;
}

namespace {

struct Step : ModulePass {
  explicit Step(bool (*change)(Module &)) : ModulePass(id), change(change) {}

  bool runOnModule(Module &module) override { return change(module); }

  static inline char id = 0;
  bool (*change)(Module &);
};

} // namespace

GpuCodePasses::GpuCodePasses(legacy::PassManagerBase &passes, Module &module)
    : passes(passes, module), hasBusyFunctions(shortenSearchesOfUses(module)) {
  leftOut.insert_range(needless);
  bool mayWiden = false;
  for (const Function &function : module) {
    if (function.isDeclaration())
      continue;
    mayHaveLongBlocks |= function.getInstructionCount() >= longBlock;
    hasManyBlocks |= function.size() > manyBlocks;
    mayWiden |= any_of(instructions(function), mayStartWideAccess);
  }
  if (!mayWiden)
    leftOut.insert(accessWidening);
  // It starts over at each change to the blocks.
  if (hasManyBlocks)
    leftOut.insert(codePreparation);
}

void GpuCodePasses::add(Pass *pass) {
  std::unique_ptr<Pass> offered(pass);
  StringRef name = nameOf(*pass);
  if (leftOut.contains(name))
    return;
  // Of the three that share values, the last does the work of all.
  if ((name == valueNumbering && !std::exchange(hasSeenValueNumbering, true)) ||
      (name == earlySharing && hasSeenValueNumbering))
    return;
  if (name == valueNumbering && hasManyBlocks)
    return passes.add(createEarlyCSEPass(/*UseMemorySSA=*/true));
  // Value numbering would join blocks that were split any sooner.
  if (name == accessWidening && mayHaveLongBlocks)
    passes.add(new Step(splitLongBlocks));
  passes.add(offered.release());
  // This one changes the order of uses.
  if (name == globalPlacement && hasBusyFunctions)
    passes.add(new Step(shortenSearchesOfUses));
}
