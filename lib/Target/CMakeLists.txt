kjit_library(Target
  USES Support)
