find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# DLPack has no wheel of its own, and Debian's header is older than DLPack 1.
execute_process(COMMAND ${Python_EXECUTABLE} -c
  "import importlib.util; print(importlib.util.find_spec('tvm_ffi').origin)"
  OUTPUT_VARIABLE tvm_ffi OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT tvm_ffi)
  message(FATAL_ERROR "The native module needs dlpack.h: run "
    "`${Python_EXECUTABLE} -m pip install apache-tvm-ffi`.")
endif()
cmake_path(REPLACE_FILENAME tvm_ffi include OUTPUT_VARIABLE dlpack_headers)
set_source_files_properties(src/DLPack.cpp PROPERTIES
  COMPILE_OPTIONS "-isystem${dlpack_headers}")

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_native NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_native PRIVATE libkjit)
# For src/Process.cpp.
target_link_options(_native PRIVATE LINKER:--wrap=__gxx_personality_v0)
kjit_own_cxx_library(_native)
# A RUNPATH, unlike an RPATH, would hide the interpreter's own library folder, and
# so bring the system's libgcc_s into a conda environment.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/native.map)
target_link_options(_native PRIVATE
  LINKER:--version-script=${exports} LINKER:--disable-new-dtags)
set_target_properties(_native PROPERTIES LINK_DEPENDS ${exports}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python/kjit)
