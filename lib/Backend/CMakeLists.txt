kjit_library(Backend
  USES Cuda Target
  LLVM BitReader BitWriter ipo Linker Passes NVPTXCodeGen NVPTXDesc NVPTXInfo nativecodegen
  LINK kjitRuntimeBitcode)
kjit_link_mlir(kjitBackend MLIRBuiltinToLLVMIRTranslation
  MLIRLLVMToLLVMIRTranslation MLIRNVVMToLLVMIRTranslation MLIRTargetLLVMIRExport)
