#include "Stages.h"
#include "kjit/Runtime/Context.h"
#include "kjit/Support/Diagnostics.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/IPO/Internalize.h"

using namespace kjit;

bool backend::calls(const llvm::Module &module, llvm::StringRef prefix) {
  return llvm::any_of(module, [&](const llvm::Function &function) {
    return function.isDeclaration() && function.getName().starts_with(prefix);
  });
}

static llvm::Error link(llvm::Module &module,
                        std::unique_ptr<llvm::Module> library) {
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  auto internalize = [](llvm::Module &linked, const llvm::StringSet<> &added) {
    llvm::internalizeModule(linked, [&](const llvm::GlobalValue &value) {
      return !added.contains(value.getName()) ||
             value.getName() == runtime::moduleLinkSymbol;
    });
  };
  if (llvm::Linker::linkModules(module, std::move(library),
                                llvm::Linker::LinkOnlyNeeded, internalize))
    return llvm::createStringError("it does not link");
  return llvm::Error::success();
}

llvm::Error backend::linkLibrary(llvm::Module &module,
                                 llvm::MemoryBufferRef bitcode) {
  auto library = llvm::getLazyBitcodeModule(bitcode, module.getContext());
  return library ? link(module, std::move(*library)) : library.takeError();
}

std::unique_ptr<llvm::Module> backend::readRuntime(std::string_view bitcode,
                                                   llvm::LLVMContext &context) {
  auto read = llvm::getLazyBitcodeModule({bitcode, "runtime"}, context);
  if (!read)
    throw InternalError("the runtime: " + toString(read.takeError()));
  // These name a processor, a PTX version or a C library, and LLVM inlines only
  // between functions that agree on them. clang has no option to omit them.
  llvm::AttributeMask particular;
  for (const char *name :
       {"target-cpu", "target-features", "tune-cpu", "no-builtins"})
    particular.addAttribute(name);
  for (llvm::Function &function : **read)
    function.removeFnAttrs(particular);
  // Only the loader writes it, so its zero is no constant to fold.
  (*read)
      ->getGlobalVariable(runtime::moduleLinkSymbol)
      ->setExternallyInitialized(true);
  return std::move(*read);
}

void backend::linkRuntime(llvm::Module &module, std::string_view bitcode) {
  if (!calls(module, "NRT_"))
    return;
  if (llvm::Error error =
          link(module, readRuntime(bitcode, module.getContext())))
    throw InternalError("the runtime: " + toString(std::move(error)));
}
