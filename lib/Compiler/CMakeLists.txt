kjit_library(Compiler
  USES Backend Conversion IRGen
  MLIR MLIRParser MLIRPass
  LINK Boost::context)
