kjit_library(Compiler
  SOURCES LargeStack.cpp Program.cpp Specialization.cpp
  USES Backend Conversion IRGen
  MLIR MLIRPass
  LINK Threads::Threads)
