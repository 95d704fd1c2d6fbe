#include "Stages.h"
#include "kjit/Cuda/Toolkit.h"
#include "kjit/Runtime/Context.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/Internalize.h"

using namespace kjit;

namespace kjit {
std::string_view nvptxRuntimeBitcode();
std::string_view hostRuntimeBitcode();
std::string_view nrtHeader();
} // namespace kjit

static bool calls(const llvm::Module &module, llvm::StringRef prefix) {
  return llvm::any_of(module, [&](const llvm::Function &function) {
    return function.isDeclaration() && function.getName().starts_with(prefix);
  });
}

static llvm::Error link(llvm::Module &module, llvm::MemoryBufferRef bitcode) {
  auto library = llvm::getLazyBitcodeModule(bitcode, module.getContext());
  if (!library)
    return library.takeError();
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());
  auto internalize = [](llvm::Module &linked, const llvm::StringSet<> &added) {
    llvm::internalizeModule(linked, [&](const llvm::GlobalValue &value) {
      return !added.contains(value.getName()) ||
             value.getName() == runtime::moduleLinkSymbol;
    });
  };
  if (llvm::Linker::linkModules(module, std::move(*library),
                                llvm::Linker::LinkOnlyNeeded, internalize))
    return llvm::createStringError("it does not link");
  return llvm::Error::success();
}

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
  if (llvm::Error error = link(module, *bitcode))
    refuseLibdevice(toString(std::move(error)));
  if (calls(module, "__nv_"))
    refuseLibdevice("it lacks a function that the kernel calls");
  requirePreciseRoots(module);
  letProductsWrap(module);
}

void backend::linkLibraries(llvm::Module &module) {
  if (calls(module, "NRT_")) {
    llvm::StringRef bitcode = module.getTargetTriple().isNVPTX()
                                  ? nvptxRuntimeBitcode()
                                  : hostRuntimeBitcode();
    if (llvm::Error error = link(module, {bitcode, "runtime"}))
      throw InternalError("the runtime: " + toString(std::move(error)));
  }
  if (calls(module, "__nv_"))
    linkLibdevice(module);

  // Exported functions must not share the link of a kernel that calls them,
  // whose error sites are not theirs.
  if (llvm::GlobalVariable *moduleLink =
          module.getGlobalVariable(runtime::moduleLinkSymbol);
      moduleLink && module.getTargetTriple().isNVPTX() &&
      llvm::none_of(module, [](const llvm::Function &function) {
        return function.getCallingConv() == llvm::CallingConv::PTX_Kernel;
      }))
    moduleLink->setLinkage(llvm::GlobalValue::InternalLinkage);
}

bool kjit::isRuntimeExport(std::string_view symbol) {
  return symbol.starts_with("NRT_") &&
         llvm::StringRef(nrtHeader()).contains(concat(symbol, "("));
}

std::unique_ptr<llvm::Module>
backend::exportRuntime(const llvm::TargetMachine &machine,
                       llvm::LLVMContext &context) {
  auto parsed =
      llvm::parseBitcodeFile({nvptxRuntimeBitcode(), "runtime"}, context);
  if (!parsed)
    throw InternalError("the runtime: " + toString(parsed.takeError()));
  std::unique_ptr<llvm::Module> module = std::move(*parsed);
  module->setTargetTriple(machine.getTargetTriple());
  module->setDataLayout(machine.createDataLayout());
  llvm::internalizeModule(*module, [](const llvm::GlobalValue &value) {
    return isRuntimeExport(value.getName()) ||
           value.getName() == runtime::moduleLinkSymbol;
  });
  // A kernel that uses the runtime itself has one too.
  module->getGlobalVariable(runtime::moduleLinkSymbol)
      ->setLinkage(llvm::GlobalValue::WeakAnyLinkage);
  return module;
}
