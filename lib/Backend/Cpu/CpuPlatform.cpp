#include "../Common/LargeModules.h"
#include "CpuStages.h"
#include "HostCodePasses.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"
#include "llvm/TargetParser/Triple.h"

using namespace kjit;
using namespace kjit::backend;

namespace kjit {
std::string_view hostRuntimeBitcode();
} // namespace kjit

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

namespace {

class CpuPlatform final : public Platform {
public:
  Processor processor() const override {
    return {llvm::sys::getProcessTriple(), llvm::sys::getHostCPUName().str(),
            hostFeatures()};
  }

  void link(llvm::Module &module, bool) const override {
    linkRuntime(module, hostRuntimeBitcode());
  }

  void optimise(llvm::Module &module, llvm::TargetMachine &machine,
                const BackendOptions &options) const override {
    optimiseForCpu(module, machine, options);
  }

  void optimiseLinearly(llvm::Module &module,
                        llvm::TargetMachine &machine) const override {
    backend::optimiseLinearly(module, machine);
  }

  void finish(llvm::Module &module, const BackendOptions &options,
              bool) const override {
    avoidHostMiscompiles(module);
    moveFloatsToGlobals(module);
    if (options.output == BackendOutput::Code)
      addAttentionPolls(module);
  }

  /// Wrong code would run in the user's own process.
  bool alwaysVerifies() const override { return true; }

  std::unique_ptr<llvm::legacy::PassManagerBase>
  chooseCodePasses(llvm::legacy::PassManagerBase &passes,
                   llvm::Module &) const override {
    return std::make_unique<HostCodePasses>(passes);
  }

  std::string finishCode(std::string_view code) const override {
    return std::string(code);
  }

  [[noreturn]] void refuse(std::string_view reason) const override {
    throw InternalError(concat("LLVM: ", reason));
  }
};

} // namespace

std::unique_ptr<Platform> backend::makeCpuPlatform() {
  return std::make_unique<CpuPlatform>();
}
