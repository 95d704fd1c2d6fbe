#include "Stages.h"
#include "kjit/Support/Diagnostics.h"

#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <atomic>
#include <mutex>

using namespace kjit;

/// All at once, as LLVM's list of them must not grow while a thread reads it.
static void registerTargets() {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
}

static llvm::TargetMachine *createMachine(const backend::Processor &processor) {
  static std::once_flag registered;
  std::call_once(registered, registerTargets);

  llvm::Triple triple(processor.triple);
  std::string problem;
  const llvm::Target *backend =
      llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!backend)
    throw InternalError(problem);

  llvm::TargetOptions options;
  // What fuses was decided on the dialect.
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  options.MCOptions.AsmVerbose = processor.takesAssembly;
  return backend->createTargetMachine(
      triple, processor.name, processor.features, options, llvm::Reloc::PIC_,
      llvm::CodeModel::Small);
}

static std::atomic<llvm::TargetMachine *> spare = nullptr;

static void keepAsSpare(llvm::TargetMachine *machine) {
  // A machine holds on to the names of all the parameters that it has seen.
  constexpr unsigned lifetime = 64;
  static std::atomic<unsigned> uses = 0;
  delete (++uses % lifetime == 0 ? machine : spare.exchange(machine));
}

backend::Machine backend::borrowMachine(const Processor &processor,
                                        unsigned optLevel) {
  std::unique_ptr<llvm::TargetMachine> machine(spare.exchange(nullptr));
  if (!machine || machine->getTargetCPU() != processor.name ||
      machine->getTargetFeatureString() != processor.features)
    machine.reset(createMachine(processor));
  machine->setOptLevel(llvm::CodeGenOpt::getLevel(int(optLevel)).value());
  // Code generation at level 0 leaves this on.
  machine->setFastISel(false);
  return {machine.release(), keepAsSpare};
}
