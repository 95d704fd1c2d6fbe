#include "kjit/Conversion/LowerToLLVM.h"

#include "Common/Lowering.h"
#include "kjit/Target/Tables.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Pass/Pass.h"

using namespace kjit;
using namespace kjit::lowering;

mlir::FailureOr<Binary> kjit::lowerToLLVM(mlir::ModuleOp module,
                                          const Target &target) {
  module.getContext()->loadDialect<LLVM::LLVMDialect>();
  Emitter e(module);
  Binary binary{.mapping = kj::mappingOf(module)};
  const auto *gpu = std::get_if<PtxTarget>(&target);
  Lowering lowering(e, binary,
                    gpu ? makeGpuPlatform(e, *gpu, binary)
                        : makeCpuPlatform(e, binary));
  if (failed(lowering.run()))
    return mlir::failure();
  return binary;
}

namespace {

struct LowerToLLVMPass
    : mlir::PassWrapper<LowerToLLVMPass, mlir::OperationPass<mlir::ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerToLLVMPass)

  LowerToLLVMPass() = default;
  LowerToLLVMPass(const LowerToLLVMPass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "convert-kj-to-llvm"; }
  StringRef getDescription() const override {
    return "Lower the kj dialect to the LLVM and NVVM dialects, with NRT calls";
  }
  void getDependentDialects(mlir::DialectRegistry &registry) const override {
    registry.insert<LLVM::LLVMDialect, mlir::NVVM::NVVMDialect>();
  }

  void runOnOperation() override {
    Target target =
        host ? Target(HostTarget()) : PtxTarget{Arch{sm}, newestPtxOfLLVM};
    try {
      if (failed(lowerToLLVM(getOperation(), target)))
        signalPassFailure();
    } catch (const Error &error) {
      getOperation().emitError(error.diagnostics().front().message);
      signalPassFailure();
    }
  }

  Option<bool> host{*this, "host", llvm::cl::desc("Lower for the CPU device")};
  Option<unsigned> sm{*this, "sm", llvm::cl::desc("The GPU, such as 90"),
                      llvm::cl::init(90)};
};

} // namespace

void kjit::registerLowerToLLVMPass() {
  mlir::PassRegistration<LowerToLLVMPass>();
}
