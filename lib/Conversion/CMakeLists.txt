kjit_library(Conversion
  USES Dialect Target
  MLIR MLIRLLVMDialect MLIRNVVMDialect)
