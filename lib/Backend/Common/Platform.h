#ifndef KJIT_LIB_BACKEND_COMMON_PLATFORM_H
#define KJIT_LIB_BACKEND_COMMON_PLATFORM_H

#include "kjit/Backend/Backend.h"

#include <memory>

namespace llvm {
class Module;
class TargetMachine;
namespace legacy {
class PassManagerBase;
} // namespace legacy
} // namespace llvm

namespace kjit::backend {

/// What LLVM makes a `TargetMachine` from.
struct Processor {
  std::string triple;
  std::string name;
  std::string features;
  /// Its code is assembly, and not an object file.
  bool takesAssembly = false;
};

/// All that differs between a GPU and the CPU, in the order of the stages.
class Platform {
public:
  virtual ~Platform() = default;

  virtual Processor processor() const = 0;
  /// Adds the functions of the runtime and of other libraries that `module`
  /// calls, as internal ones, so that they inline and leave no symbol.
  virtual void link(llvm::Module &module, bool mayFlushSubnormals) const = 0;

  virtual void optimise(llvm::Module &module, llvm::TargetMachine &machine,
                        const BackendOptions &options) const = 0;
  /// For a module that `isLarge`.
  virtual void optimiseLinearly(llvm::Module &module,
                                llvm::TargetMachine &machine) const = 0;
  /// Makes the changes that optimisation would undo or be hindered by.
  virtual void finish(llvm::Module &module, const BackendOptions &options,
                      bool isFullyOptimised) const = 0;
  /// Whether the finished IR is verified even if the options do not ask.
  virtual bool alwaysVerifies() const = 0;

  /// Takes LLVM's passes of code generation, and adds to `passes` those that
  /// should run.
  virtual std::unique_ptr<llvm::legacy::PassManagerBase>
  chooseCodePasses(llvm::legacy::PassManagerBase &passes,
                   llvm::Module &module) const = 0;
  virtual std::string finishCode(std::string_view code) const = 0;
  /// Throws the error for code on which LLVM has given up.
  [[noreturn]] virtual void refuse(std::string_view reason) const = 0;
};

std::unique_ptr<Platform> makeGpuPlatform(const PtxTarget &target);
std::unique_ptr<Platform> makeCpuPlatform();

} // namespace kjit::backend

#endif // KJIT_LIB_BACKEND_COMMON_PLATFORM_H
