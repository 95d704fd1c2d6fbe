#include "Stages.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"

#include <atomic>
#include <mutex>

using namespace kjit;

static void registerTargets() {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
}

static std::string hostFeatures() {
  llvm::SubtargetFeatures features;
  for (const auto &feature : llvm::sys::getHostCPUFeatures())
    features.AddFeature(feature.first(), feature.second);
  if (llvm::Triple(llvm::sys::getProcessTriple()).isX86()) {
    // Their conversion to bfloat16 flushes subnormal numbers to zero.
    for (const char *inexact : {"avx512bf16", "avxneconvert"})
      features.AddFeature(inexact, false);
    // On Zen 4, loops of wider vectors stream memory more slowly.
    features.AddFeature("prefer-256-bit");
  }
  return features.getString();
}

static llvm::TargetMachine *createMachine(bool isGpu, llvm::StringRef processor,
                                          llvm::StringRef features) {
  static std::once_flag registered;
  std::call_once(registered, registerTargets);

  llvm::Triple triple(isGpu ? "nvptx64-nvidia-cuda"
                            : llvm::sys::getProcessTriple());
  std::string problem;
  const llvm::Target *backend =
      llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!backend)
    throw InternalError(problem);

  llvm::TargetOptions options;
  // What fuses was decided on the dialect.
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  options.MCOptions.AsmVerbose = isGpu;
  return backend->createTargetMachine(triple, processor, features, options,
                                      llvm::Reloc::PIC_,
                                      llvm::CodeModel::Small);
}

static std::atomic<llvm::TargetMachine *> spare = nullptr;

static void keepAsSpare(llvm::TargetMachine *machine) {
  // A machine holds on to the names of all the parameters that it has seen.
  constexpr unsigned lifetime = 64;
  static std::atomic<unsigned> uses = 0;
  delete (++uses % lifetime == 0 ? machine : spare.exchange(machine));
}

backend::Machine backend::borrowMachine(const Target &target,
                                        unsigned optLevel) {
  const auto *gpu = std::get_if<PtxTarget>(&target);
  if (gpu)
    checkTarget(*gpu);
  std::string processor =
      gpu ? concat(gpu->arch) : llvm::sys::getHostCPUName().str();
  std::string features =
      gpu ? concat("+ptx", gpu->version.major, gpu->version.minor)
          : hostFeatures();

  std::unique_ptr<llvm::TargetMachine> machine(spare.exchange(nullptr));
  if (!machine || machine->getTargetCPU() != processor ||
      machine->getTargetFeatureString() != features)
    machine.reset(createMachine(gpu != nullptr, processor, features));
  machine->setOptLevel(llvm::CodeGenOpt::getLevel(int(optLevel)).value());
  // Code generation at level 0 leaves this on.
  machine->setFastISel(false);
  return {machine.release(), keepAsSpare};
}
