#include "Common/Caching.h"
#include "Gpu/GpuCodePasses.h"
#include "Cpu/HostCodePasses.h"
#include "Common/LargeModules.h"
#include "Gpu/LineDirectives.h"
#include "Common/Stages.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/FastMath.h"
#include "kjit/Support/Text.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace kjit;

/// Without a handler, LLVM prints an error and ends the process.
static void collectErrors(const llvm::DiagnosticInfo *diagnostic,
                          void *errors) {
  if (diagnostic->getSeverity() != llvm::DS_Error)
    return;
  llvm::raw_string_ostream out(*static_cast<std::string *>(errors));
  llvm::DiagnosticPrinterRawOStream printer(out);
  diagnostic->print(printer);
}

namespace {
/// LLVM has given up, and would have ended the process.
struct FatalError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// All that LLVM changes while it compiles one module.
struct Session {
  Session(const Target &target, const BackendOptions &options)
      : options(options),
        machine(backend::borrowMachine(target, options.optLevel)) {
    context.setDiagnosticHandlerCallBack(collectErrors, &errors);
    context.setDiscardValueNames(options.output == BackendOutput::Code);
  }

  BackendResult generate();

  BackendOptions options;
  bool isLarge = false;
  backend::Machine machine;
  std::string errors;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;
  llvm::SmallString<0> text;
  llvm::raw_svector_ostream out{text};
  llvm::legacy::PassManager passes;
};
} // namespace

/// The code generator trusts its input, and may make wrong code of invalid IR.
static void requireValid(const llvm::Module &module) {
  std::string problems;
  llvm::raw_string_ostream out(problems);
  if (llvm::verifyModule(module, &out))
    throw InternalError("optimisation left invalid LLVM IR: " + problems);
}

BackendResult Session::generate() {
  bool isGpu = machine->getTargetTriple().isNVPTX();
  ThreadMerging merging;
  if (isLarge && options.optLevel > 0) {
    backend::optimiseLinearly(*module, *machine);
    machine->setOptLevel(llvm::CodeGenOptLevel::None);
  } else {
    merging = backend::optimise(*module, *machine, options);
    if (isLarge)
      backend::splitLongBlocks(*module);
  }
  if (isGpu)
    backend::avoidGpuMiscompiles(*module, options.optLevel > 0 && !isLarge);
  else
    backend::avoidHostMiscompiles(*module);
  if (!isGpu && options.output == BackendOutput::Code)
    backend::addAttentionPolls(*module);
  if (!isGpu || options.verifies)
    requireValid(*module);

  if (options.output == BackendOutput::OptimisedLLVM) {
    out << *module;
  } else {
    passes.add(
        new llvm::TargetLibraryInfoWrapperPass(machine->getTargetTriple()));
    auto format = isGpu ? llvm::CodeGenFileType::AssemblyFile
                        : llvm::CodeGenFileType::ObjectFile;
    backend::LineDirectives withLines(passes, *module);
    std::optional<backend::GpuCodePasses> forGpu;
    backend::HostCodePasses forHost(withLines);
    llvm::legacy::PassManagerBase *taker = &forHost;
    if (isGpu)
      taker = &forGpu.emplace(withLines, *module);
    if (machine->addPassesToEmitFile(*taker, out, nullptr, format))
      throw InternalError("LLVM cannot generate code for this target");
    passes.run(*module);
  }
  if (!errors.empty())
    throw InternalError("LLVM: " + errors);
  if (isGpu && options.output == BackendOutput::Code)
    return {backend::avoidGpuMiscompiles(text.str()), merging};
  return {text.str().str(), merging};
}

[[noreturn]] static void throwFatalError(void *, const char *reason, bool) {
  throw FatalError(reason);
}

/// Lowering states what it needs of the target, so LLVM should never give up.
/// If it does, the process that hosts us must still survive.
static BackendResult generateOrRefuse(std::unique_ptr<Session> session,
                                      const Target &target) {
  static std::once_flag installed;
  std::call_once(installed,
                 [] { llvm::install_fatal_error_handler(throwFatalError); });
  try {
    return session->generate();
  } catch (const FatalError &error) {
    // LLVM has not cleaned up after itself, so its state is not safe to free.
    llvm::BuryPointer(std::move(session));
    const auto *gpu = std::get_if<PtxTarget>(&target);
    if (!gpu)
      throw InternalError(concat("LLVM: ", error.what()));
    throw Error("codegen-failed"_diag,
                concat("LLVM cannot generate this code for ", gpu->arch,
                       " with PTX ", gpu->version, " (",
                       llvm::StringRef(error.what()).split('\n').first.str(),
                       "); try a newer architecture or driver"));
  }
}

BackendResult kjit::runBackend(mlir::ModuleOp module, const Target &target,
                               const BackendOptions &options,
                               const std::function<void()> &afterReading) {
  auto session = std::make_unique<Session>(target, options);
  session->module =
      backend::translate(module, *session->machine, session->context);
  bool flushes = std::holds_alternative<PtxTarget>(target) &&
                 module->hasAttr(flushesSubnormalsAttribute);
  afterReading();
  session->isLarge = backend::isLarge(*session->module);
  backend::linkLibraries(*session->module);
  if (flushes)
    backend::flushSubnormals(*session->module);
  return backend::throughCache(
      *session->module, *session->machine, options,
      [&] { return generateOrRefuse(std::move(session), target); });
}

std::string kjit::runtimeForLinking(const PtxTarget &target) {
  auto session = std::make_unique<Session>(target, BackendOptions());
  session->module = backend::exportRuntime(*session->machine, session->context);
  return generateOrRefuse(std::move(session), target).code;
}
