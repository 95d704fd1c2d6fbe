kjit_library(Conversion
  USES Dialect Target
  MLIR MLIRAnalysis MLIRLLVMDialect MLIRNVVMDialect)
