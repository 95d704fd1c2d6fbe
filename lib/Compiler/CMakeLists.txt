kjit_library(Compiler
  SOURCES LargeStack.cpp LiveFunction.cpp Program.cpp Specialization.cpp
  USES Backend Conversion IRGen
  MLIR MLIRPass
  LINK Threads::Threads)
