file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/prelude/*.py)
foreach(module IN LISTS modules)
  cmake_path(GET module STEM name)
  kjit_embed(source prelude_${name} ${module})
  list(APPEND prelude ${source})
  string(APPEND index "KJIT_PRELUDE(${name})\n")
endforeach()
file(CONFIGURE OUTPUT Prelude.def CONTENT "${index}#undef KJIT_PRELUDE\n")

kjit_library(Sema GENERATED ${prelude} USES ABI Syntax)
target_include_directories(kjitSema PRIVATE
  ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
