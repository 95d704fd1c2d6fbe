#include "Stages.h"
#include "kjit/Support/Diagnostics.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

using namespace kjit;

/// Inline PTX may be a barrier or a warp operation, which MLIR cannot say.
static void markConvergent(llvm::Module &module) {
  for (llvm::Function &function : module)
    for (llvm::Instruction &instruction : llvm::instructions(function))
      if (auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction))
        if (auto *text =
                llvm::dyn_cast<llvm::InlineAsm>(call->getCalledOperand());
            text && text->hasSideEffects())
          call->setConvergent();
}

std::unique_ptr<llvm::Module>
backend::translate(mlir::ModuleOp module, const llvm::TargetMachine &machine,
                   llvm::LLVMContext &context) {
  mlir::MLIRContext &mlirContext = *module.getContext();
  mlir::registerBuiltinDialectTranslation(mlirContext);
  mlir::registerLLVMDialectTranslation(mlirContext);
  mlir::registerNVVMDialectTranslation(mlirContext);

  auto text = [&](llvm::StringRef value) {
    return mlir::StringAttr::get(&mlirContext, value);
  };
  module->setAttr("llvm.target_triple", text(machine.getTargetTriple().str()));
  module->setAttr("llvm.data_layout",
                  text(machine.createDataLayout().getStringRepresentation()));
  std::unique_ptr<llvm::Module> translated =
      mlir::translateModuleToLLVMIR(module, context, "kjit");
  if (!translated)
    throw InternalError("the LLVM dialect did not translate");
  markConvergent(*translated);
  return translated;
}
