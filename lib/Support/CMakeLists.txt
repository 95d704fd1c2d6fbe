kjit_library(Support)
