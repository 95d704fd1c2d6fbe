kjit_library(Conversion
  SOURCES
    AccessLowering.cpp
    ArrayLowering.cpp
    CpuPlatform.cpp
    Emitter.cpp
    Exports.cpp
    FunctionLowering.cpp
    GpuPlatform.cpp
    LowerToLLVM.cpp
    RuntimeLowering.cpp
    ScalarLowering.cpp
    ThreadLowering.cpp
  USES Dialect Target
  MLIR MLIRLLVMDialect MLIRNVVMDialect)
