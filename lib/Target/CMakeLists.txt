kjit_library(Target
  SOURCES Choice.cpp Tables.cpp Target.cpp
  USES Support)
