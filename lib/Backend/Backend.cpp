#include "Stages.h"
#include "kjit/Support/Diagnostics.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"

using namespace kjit;

static void optimise(llvm::Module &module, llvm::TargetMachine &machine,
                     unsigned optLevel) {
  llvm::PipelineTuningOptions tuning;
  tuning.LoopVectorization = tuning.SLPVectorization =
      !machine.getTargetTriple().isNVPTX();
  llvm::PassBuilder builder(&machine, tuning);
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

std::string kjit::runBackend(mlir::ModuleOp module, const Target &target,
                             unsigned optLevel, BackendOutput output) {
  std::unique_ptr<llvm::TargetMachine> machine =
      backend::createMachine(target, optLevel);
  std::string errors;
  llvm::LLVMContext context;
  context.setDiagnosticHandlerCallBack(collectErrors, &errors);
  std::unique_ptr<llvm::Module> translated =
      backend::translate(module, *machine, context);
  backend::linkLibraries(*translated);
  optimise(*translated, *machine, optLevel);
  if (machine->getTargetTriple().isNVPTX())
    backend::avoidGpuMiscompiles(*translated);

  llvm::SmallString<0> text;
  llvm::raw_svector_ostream out(text);
  if (output == BackendOutput::OptimisedLLVM) {
    out << *translated;
  } else {
    llvm::legacy::PassManager passes;
    passes.add(
        new llvm::TargetLibraryInfoWrapperPass(machine->getTargetTriple()));
    auto format = machine->getTargetTriple().isNVPTX()
                      ? llvm::CodeGenFileType::AssemblyFile
                      : llvm::CodeGenFileType::ObjectFile;
    if (machine->addPassesToEmitFile(passes, out, nullptr, format))
      throw InternalError("LLVM cannot generate code for this target");
    passes.run(*translated);
  }
  if (!errors.empty())
    throw InternalError("LLVM: " + errors);
  return text.str().str();
}
