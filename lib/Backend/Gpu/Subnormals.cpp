#include "../Common/Stages.h"

#include "llvm/IR/Module.h"

using namespace kjit;

void backend::flushSubnormals(llvm::Module &module) {
  // libdevice asks this flag, and code generation the attribute. Functions that
  // differ in it would not inline.
  module.setModuleFlag(llvm::Module::Override, "nvvm-reflect-ftz", 1U);
  for (llvm::Function &function : module)
    if (!function.isDeclaration())
      function.addFnAttr("denormal-fp-math-f32", "preserve-sign,preserve-sign");
}
