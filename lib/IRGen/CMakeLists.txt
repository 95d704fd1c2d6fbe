kjit_library(IRGen SOURCES IRGen.cpp USES Dialect Sema MLIR MLIRIR)
