kjit_library(Compiler
  USES Backend Conversion IRGen
  MLIR MLIRPass
  LINK Threads::Threads)
