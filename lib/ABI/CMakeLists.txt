kjit_library(ABI USES Types)
