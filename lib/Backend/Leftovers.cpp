#include "kjit/Backend/Leftovers.h"

#include "kjit/Support/Diagnostics.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SourceMgr.h"

using namespace kjit;

/// What a call by the standard convention may take for its arguments and for
/// the registers that it saves.
static constexpr int64_t standardCallBytes = 96;

Leftovers kjit::findLeftovers(const std::string &code) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> module =
      llvm::parseAssemblyString(code, problem, context);
  if (!module)
    throw InternalError("LLVM cannot read its own IR: " +
                        problem.getMessage().str());
  Leftovers left;
  if (llvm::any_of(*module, [](const llvm::Function &function) {
        return function.hasAddressTaken();
      }))
    left.frameBytes = standardCallBytes;
  for (llvm::Function &function : *module)
    for (llvm::Instruction &op : llvm::instructions(function)) {
      unsigned line = op.getDebugLoc() ? op.getDebugLoc().getLine() : 0;
      if (op.getType()->isDoubleTy())
        left.float64Lines.insert(line);
      if (auto *array = llvm::dyn_cast<llvm::AllocaInst>(&op);
          array && array->isStaticAlloca()) {
        left.frameLines.insert(line);
        left.frameBytes +=
            llvm::alignTo(*array->getAllocationSize(module->getDataLayout()),
                          array->getAlign());
      }
    }
  return left;
}
