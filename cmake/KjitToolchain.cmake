# Language level, warnings and build accelerators for all of kjit's own code.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# Constant folding must round as the generated code does: no silent FMA.
add_compile_options(-Wall -Wextra -Wno-unused-parameter
  -Wno-missing-field-initializers -ffunction-sections -fdata-sections
  -ffp-contract=off)
# The disk cache tells builds apart by their id.
add_link_options(LINKER:--gc-sections LINKER:--build-id)
if(KJIT_ASSERTIONS)
  add_compile_options(-UNDEBUG)
endif()

find_program(KJIT_CCACHE ccache)
if(KJIT_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
    ${KJIT_CCACHE})
  if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
    # A timestamp in the precompiled header would defeat the cache.
    add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
  endif()
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld KJIT_HAVE_LLD)
if(KJIT_HAVE_LLD)
  add_link_options(-fuse-ld=lld)
endif()

find_package(Threads REQUIRED)
