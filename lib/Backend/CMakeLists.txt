kjit_library(Backend
  SOURCES Backend.cpp Linking.cpp Machines.cpp Translate.cpp Workarounds.cpp
  USES Cuda Target
  LLVM BitReader ipo Linker Passes NVPTXCodeGen NVPTXDesc NVPTXInfo nativecodegen
  LINK kjitRuntimeBitcode)
kjit_link_mlir(kjitBackend MLIRBuiltinToLLVMIRTranslation
  MLIRLLVMToLLVMIRTranslation MLIRNVVMToLLVMIRTranslation MLIRTargetLLVMIRExport)
