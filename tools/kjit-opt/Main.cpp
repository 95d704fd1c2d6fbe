// Runs any of kjit's passes on the textual form of the kj dialect.

#include "kjit/Conversion/LowerToLLVM.h"
#include "kjit/Dialect/Transforms/Passes.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  kjit::kj::registerPassesAndPipelines();
  kjit::registerLowerToLLVMPass();
  mlir::DialectRegistry registry;
  registry.insert<kjit::kj::KJDialect>();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "kjit's pass driver\n", registry));
}
