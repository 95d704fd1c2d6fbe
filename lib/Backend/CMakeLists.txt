kjit_library(Backend
  USES Cuda Target
  LLVM AsmParser BitReader BitWriter ipo Linker Passes NVPTXCodeGen NVPTXDesc NVPTXInfo nativecodegen
  LINK kjitRuntimeBitcode)
kjit_link_mlir(kjitBackend MLIRBuiltinToLLVMIRTranslation
  MLIRLLVMToLLVMIRTranslation MLIRNVVMToLLVMIRTranslation MLIRTargetLLVMIRExport)
