kjit_library(Types USES Support)
