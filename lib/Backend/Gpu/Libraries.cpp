// The bitcode that a GPU's code is linked with: the runtime and libdevice.

#include "GpuStages.h"
#include "kjit/Cuda/Toolkit.h"
#include "kjit/Runtime/Context.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/Internalize.h"

using namespace kjit;
using namespace kjit::backend;

namespace kjit {
std::string_view nvptxRuntimeBitcode();
} // namespace kjit

/// libdevice asks whether square roots must be exact, and LLVM would say no.
static void requirePreciseRoots(llvm::Module &module) {
  llvm::Function *reflect = module.getFunction("__nvvm_reflect");
  if (!reflect)
    return;
  for (llvm::User *user : llvm::make_early_inc_range(reflect->users())) {
    auto *call = llvm::dyn_cast<llvm::CallInst>(user);
    llvm::StringRef question;
    if (call && llvm::getConstantStringInfo(call->getArgOperand(0), question) &&
        question == "__CUDA_PREC_SQRT") {
      call->replaceAllUsesWith(llvm::ConstantInt::get(call->getType(), 1));
      call->eraseFromParent();
    }
  }
}

/// libdevice claims that `mul24` cannot overflow, though it gives the low half
/// of 48 bits.
static void letProductsWrap(llvm::Module &module) {
  if (llvm::Function *product = module.getFunction("__nv_mul24"))
    for (llvm::BasicBlock &block : *product)
      for (llvm::Instruction &instruction : block)
        instruction.dropPoisonGeneratingFlags();
}

[[noreturn]] static void refuseLibdevice(const std::string &cause) {
  throw Error("bad-libdevice"_diag, Location{cuda::findLibdevice()},
              concat("cannot use this as libdevice: ", cause,
                     "; set KJIT_LIBDEVICE to a toolkit's libdevice.10.bc"));
}

static void linkLibdevice(llvm::Module &module) {
  static const std::unique_ptr<llvm::MemoryBuffer> bitcode = [] {
    auto file = llvm::MemoryBuffer::getFile(cuda::findLibdevice());
    if (!file)
      refuseLibdevice(file.getError().message());
    return std::move(*file);
  }();
  if (llvm::Error error = linkLibrary(module, *bitcode))
    refuseLibdevice(toString(std::move(error)));
  if (calls(module, "__nv_"))
    refuseLibdevice("it lacks a function that the kernel calls");
  requirePreciseRoots(module);
  letProductsWrap(module);
}

void backend::linkGpuLibraries(llvm::Module &module) {
  linkRuntime(module, nvptxRuntimeBitcode());
  if (calls(module, "__nv_"))
    linkLibdevice(module);

  // Exported functions must not share the link of a kernel that calls them,
  // whose error sites are not theirs.
  if (llvm::GlobalVariable *moduleLink =
          module.getGlobalVariable(runtime::moduleLinkSymbol);
      moduleLink && llvm::none_of(module, [](const llvm::Function &function) {
        return function.getCallingConv() == llvm::CallingConv::PTX_Kernel;
      }))
    moduleLink->setLinkage(llvm::GlobalValue::InternalLinkage);
}

void backend::flushSubnormals(llvm::Module &module) {
  // libdevice asks this flag, and code generation the attribute. Functions that
  // differ in it would not inline.
  module.setModuleFlag(llvm::Module::Override, "nvvm-reflect-ftz", 1U);
  for (llvm::Function &function : module)
    if (!function.isDeclaration())
      function.addFnAttr("denormal-fp-math-f32", "preserve-sign,preserve-sign");
}

/// runtime/NRT.cpp gives this visibility to what <nrt.cuh> declares.
static bool isExported(const llvm::GlobalValue &value) {
  return value.hasProtectedVisibility();
}

bool kjit::isRuntimeExport(std::string_view symbol) {
  if (!symbol.starts_with("NRT_"))
    return false;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module =
      readRuntime(nvptxRuntimeBitcode(), context);
  const llvm::Function *function = module->getFunction(symbol);
  return function && isExported(*function);
}

std::unique_ptr<llvm::Module>
backend::exportRuntime(const llvm::TargetMachine &machine,
                       llvm::LLVMContext &context) {
  std::unique_ptr<llvm::Module> module =
      readRuntime(nvptxRuntimeBitcode(), context);
  if (llvm::Error error = module->materializeAll())
    throw InternalError("the runtime: " + toString(std::move(error)));
  module->setTargetTriple(machine.getTargetTriple());
  module->setDataLayout(machine.createDataLayout());
  llvm::internalizeModule(*module, [](const llvm::GlobalValue &value) {
    return isExported(value) || value.getName() == runtime::moduleLinkSymbol;
  });
  // A kernel that uses the runtime itself has one too.
  module->getGlobalVariable(runtime::moduleLinkSymbol)
      ->setLinkage(llvm::GlobalValue::WeakAnyLinkage);
  return module;
}
