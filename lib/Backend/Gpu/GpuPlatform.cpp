#include "../Common/LargeModules.h"
#include "GpuCodePasses.h"
#include "GpuStages.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

using namespace kjit;
using namespace kjit::backend;

namespace {

class GpuPlatform final : public Platform {
public:
  explicit GpuPlatform(const PtxTarget &target) : target(target) {
    checkTarget(target);
  }

  Processor processor() const override {
    return {"nvptx64-nvidia-cuda", concat(target.arch),
            concat("+ptx", target.version.major, target.version.minor),
            /*takesAssembly=*/true};
  }

  void link(llvm::Module &module, bool mayFlushSubnormals) const override {
    linkGpuLibraries(module);
    if (mayFlushSubnormals)
      flushSubnormals(module);
  }

  void optimise(llvm::Module &module, llvm::TargetMachine &machine,
                const BackendOptions &options) const override {
    optimiseForGpu(module, machine, options);
  }

  void optimiseLinearly(llvm::Module &module,
                        llvm::TargetMachine &machine) const override {
    backend::optimiseLinearly(module, machine, "nvvm-reflect",
                              "globaldce,function(infer-address-spaces,"
                              "separate-const-offset-from-gep,early-cse,adce)");
  }

  void finish(llvm::Module &module, const BackendOptions &,
              bool isFullyOptimised) const override {
    avoidGpuMiscompiles(module, isFullyOptimised);
  }

  bool alwaysVerifies() const override { return false; }

  std::unique_ptr<llvm::legacy::PassManagerBase>
  chooseCodePasses(llvm::legacy::PassManagerBase &passes,
                   llvm::Module &module) const override {
    return std::make_unique<GpuCodePasses>(passes, module);
  }

  std::string finishCode(std::string_view code) const override {
    return avoidGpuMiscompiles(code);
  }

  [[noreturn]] void refuse(std::string_view reason) const override {
    throw Error("codegen-failed"_diag,
                concat("LLVM cannot generate this code for ", target.arch,
                       " with PTX ", target.version, " (",
                       reason.substr(0, reason.find('\n')),
                       "); try a newer architecture or driver"));
  }

private:
  PtxTarget target;
};

} // namespace

std::unique_ptr<Platform> backend::makeGpuPlatform(const PtxTarget &target) {
  return std::make_unique<GpuPlatform>(target);
}
