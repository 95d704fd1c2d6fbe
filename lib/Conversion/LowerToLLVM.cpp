#include "kjit/Conversion/LowerToLLVM.h"

#include "Common/ForeignAbi.h"
#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Target/Tables.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Pass/Pass.h"

using namespace kjit;
using namespace kjit::lowering;

Lowering::Lowering(mlir::ModuleOp module, const Target &target)
    : e(module, target), facts(kj::factsOf(module)), origins(module) {
  module.getContext()->loadDialect<LLVM::LLVMDialect>();
  const auto *gpu = std::get_if<PtxTarget>(&target);
  platform =
      gpu ? makeGpuPlatform(e, gpu->arch, binary) : makeCpuPlatform(e, binary);
  gridBarrier = std::make_unique<GridBarrier>(e, *platform);
}

mlir::FailureOr<Binary> Lowering::run() {
  leaveErrorsToCallers(e.module);
  SmallVector<kj::FuncOp> originals = kj::calleesFirst(e.module);
  startWatching();
  gridBarrier->define();
  for (kj::FuncOp function : originals)
    if (failed(lowerFunction(function)))
      return mlir::failure();
  for (kj::FuncOp function : originals)
    if (function.isKernel())
      gridBarrier->track(function, functions[function.getName()]);
  for (kj::FuncOp function : originals) {
    if (function.isKernel()) {
      platform->exportKernel(function, functions[function.getName()]);
      requireParameterSpace(functions[function.getName()]);
    } else if (function.getAbi()) {
      exportFunction(function);
    }
    function.erase();
  }
  if (!e.unmetRequirements.empty())
    throw UnmetRequirements(std::move(e.unmetRequirements),
                            std::get<PtxTarget>(e.target));
  return std::move(binary);
}

mlir::FailureOr<Binary> kjit::lowerToLLVM(mlir::ModuleOp module,
                                          const Target &target) {
  return Lowering(module, target).run();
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
