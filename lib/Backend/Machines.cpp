#include "Stages.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"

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
  // Their conversion to bfloat16 flushes subnormal numbers to zero.
  if (llvm::Triple(llvm::sys::getProcessTriple()).isX86())
    for (const char *inexact : {"avx512bf16", "avxneconvert"})
      features.AddFeature(inexact, false);
  return features.getString();
}

std::unique_ptr<llvm::TargetMachine>
backend::createMachine(const Target &target, unsigned optLevel) {
  static std::once_flag registered;
  std::call_once(registered, registerTargets);

  const auto *gpu = std::get_if<PtxTarget>(&target);
  if (gpu)
    checkTarget(*gpu);
  llvm::Triple triple(gpu ? "nvptx64-nvidia-cuda"
                          : llvm::sys::getProcessTriple());
  std::string problem;
  const llvm::Target *backend =
      llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!backend)
    throw InternalError(problem);

  llvm::TargetOptions options;
  // What fuses was decided on the dialect.
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  options.MCOptions.AsmVerbose = gpu != nullptr;
  return std::unique_ptr<llvm::TargetMachine>(backend->createTargetMachine(
      triple, gpu ? concat(gpu->arch) : llvm::sys::getHostCPUName().str(),
      gpu ? concat("+ptx", gpu->version.major, gpu->version.minor)
          : hostFeatures(),
      options, llvm::Reloc::PIC_, llvm::CodeModel::Small,
      llvm::CodeGenOpt::getLevel(int(optLevel)).value()));
}
