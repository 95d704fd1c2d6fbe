kjit_library(IRGen USES Dialect Sema MLIR MLIRIR)
