#include "GpuCodePasses.h"

#include "LargeModules.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Pass.h"
#include "llvm/PassInfo.h"
#include "llvm/Transforms/Scalar.h"

using namespace llvm;
using kjit::backend::GpuCodePasses;

static bool isNeedless(StringRef name) {
  static const StringSet<> names{
      // For exceptions, collectors, instrumentation and the C library.
      "callbrprepare", "expand-memcmp", "fentry-insert",
      "fixup-statepoint-caller-saved", "gc-analysis", "gc-lowering",
      "lowerinvoke", "machine-sanmd", "mergeicmps", "objc-arc-contract",
      "partially-inline-libcalls", "post-inline-ee-instrument",
      "replace-with-veclib", "safe-stack", "shadow-stack-gc-lowering",
      "stack-frame-layout", "xray-instrumentation",
      // For what ptxas decides anew.
      "consthoist", "early-tailduplication", "machine-scheduler",
      "nary-reassociate", "stack-slot-coloring"};
  return names.contains(name);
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
    : passes(passes), hasBusyFunctions(shortenSearchesOfUses(module)) {
  for (const Function &function : module) {
    largestFunction =
        std::max<size_t>(largestFunction, function.getInstructionCount());
    hasManyBlocks |= function.size() > manyBlocks;
  }
}

void GpuCodePasses::add(Pass *pass) {
  // Strength reduction compares each sum and product with those before it.
  constexpr size_t largestToReduce = 1500;
  std::unique_ptr<Pass> offered(pass);
  const PassInfo *info = Pass::lookupPassInfo(pass->getPassID());
  StringRef name = info ? info->getPassArgument() : "";
  if (isNeedless(name) || (name == "slsr" && largestFunction > largestToReduce))
    return;
  // Early CSE follows the first, and the second does the rest.
  if (name == "gvn" && !std::exchange(hasSeenValueNumbering, true))
    return;
  if (hasManyBlocks && name == "gvn")
    return passes.add(createEarlyCSEPass(/*UseMemorySSA=*/true));
  // It starts over at each change to the blocks.
  if (hasManyBlocks && name == "codegenprepare")
    return;
  // Value numbering has just joined any blocks that were split before.
  if (name == "load-store-vectorizer" && largestFunction >= longBlock)
    passes.add(new Step(splitLongBlocks));
  passes.add(offered.release());
  // This one changes the order of uses.
  if (name == "generic-to-nvvm" && hasBusyFunctions)
    passes.add(new Step(shortenSearchesOfUses));
}
