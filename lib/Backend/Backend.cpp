#include "Caching.h"
#include "LineDirectives.h"
#include "Stages.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/FastMath.h"
#include "kjit/Support/Text.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"

#include <mutex>

using namespace kjit;

static void optimise(llvm::Module &module, llvm::TargetMachine &machine,
                     unsigned optLevel) {
  llvm::PipelineTuningOptions tuning;
  tuning.LoopVectorization = tuning.SLPVectorization =
      !machine.getTargetTriple().isNVPTX();
  llvm::PassBuilder builder(&machine, tuning);
  backend::keepSmallArraysInRegisters(builder);
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager callGraph;
  llvm::ModuleAnalysisManager modules;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);

  using Level = llvm::OptimizationLevel;
  llvm::ModulePassManager passes = builder.buildPerModuleDefaultPipeline(
      std::array{Level::O0, Level::O1, Level::O2, Level::O3}[optLevel]);
  passes.addPass(llvm::GlobalDCEPass());
  passes.run(module, modules);
}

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
  Session(const Target &target, unsigned optLevel)
      : optLevel(optLevel), machine(backend::createMachine(target, optLevel)) {
    context.setDiagnosticHandlerCallBack(collectErrors, &errors);
  }

  std::string generate(BackendOutput output);

  unsigned optLevel;
  std::unique_ptr<llvm::TargetMachine> machine;
  std::string errors;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;
  llvm::SmallString<0> text;
  llvm::raw_svector_ostream out{text};
  llvm::legacy::PassManager passes;
};
} // namespace

std::string Session::generate(BackendOutput output) {
  bool isGpu = machine->getTargetTriple().isNVPTX();
  optimise(*module, *machine, optLevel);
  if (isGpu)
    backend::avoidGpuMiscompiles(*module);

  if (output == BackendOutput::OptimisedLLVM) {
    out << *module;
  } else {
    passes.add(
        new llvm::TargetLibraryInfoWrapperPass(machine->getTargetTriple()));
    auto format = isGpu ? llvm::CodeGenFileType::AssemblyFile
                        : llvm::CodeGenFileType::ObjectFile;
    backend::LineDirectives withLines(passes, *module);
    if (machine->addPassesToEmitFile(withLines, out, nullptr, format))
      throw InternalError("LLVM cannot generate code for this target");
    passes.run(*module);
  }
  if (!errors.empty())
    throw InternalError("LLVM: " + errors);
  return text.str().str();
}

[[noreturn]] static void throwFatalError(void *, const char *reason, bool) {
  throw FatalError(reason);
}

/// Lowering states what it needs of the target, so LLVM should never give up.
/// If it does, the process that hosts us must still survive.
static std::string generateOrRefuse(std::unique_ptr<Session> session,
                                    const Target &target,
                                    BackendOutput output) {
  static std::once_flag installed;
  std::call_once(installed,
                 [] { llvm::install_fatal_error_handler(throwFatalError); });
  try {
    return session->generate(output);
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

std::string kjit::runBackend(mlir::ModuleOp module, const Target &target,
                             unsigned optLevel, BackendOutput output) {
  auto session = std::make_unique<Session>(target, optLevel);
  session->module =
      backend::translate(module, *session->machine, session->context);
  backend::linkLibraries(*session->module);
  if (std::holds_alternative<PtxTarget>(target) &&
      module->hasAttr(flushesSubnormalsAttribute))
    backend::flushSubnormals(*session->module);
  return backend::throughCache(
      *session->module, *session->machine, output,
      [&] { return generateOrRefuse(std::move(session), target, output); });
}

std::string kjit::runtimeForLinking(const PtxTarget &target) {
  auto session = std::make_unique<Session>(target, /*optLevel=*/3);
  session->module = backend::exportRuntime(*session->machine, session->context);
  return generateOrRefuse(std::move(session), target, BackendOutput::Code);
}
