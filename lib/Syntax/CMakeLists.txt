# The archive, so that libkjit needs no more shared libraries where it runs.
find_library(KJIT_UTF8PROC NAMES libutf8proc.a utf8proc REQUIRED)
find_path(KJIT_UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)

kjit_library(Syntax
  USES Types
  LINK ${KJIT_UTF8PROC})
target_include_directories(kjitSyntax SYSTEM PRIVATE
  ${KJIT_UTF8PROC_INCLUDE_DIR})
