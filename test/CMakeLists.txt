# Three kinds of suite, each a CTest test that leaves a JUnit report:
#   Unit/X/*Test.cpp       GoogleTest, one executable per folder
#   Lit/X/*.{mlir,test}    lit and FileCheck
#   **/test_*.py           pytest

find_package(GTest REQUIRED CONFIG)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
kjit_find_llvm_tool(KJIT_FILECHECK FileCheck)
kjit_find_llvm_tool(KJIT_LIT lit)
find_program(KJIT_PTXAS ptxas
  HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin
  DOC "The ptxas that checks PTX in the tests")

set(reports ${CMAKE_CURRENT_BINARY_DIR}/reports)
file(MAKE_DIRECTORY ${reports})

# kjit_unit_tests(folder)
#
# Makes a suite of the folder's *Test.cpp, for the library of the same name. The
# folder's own CMakeLists.txt adds what else they need.
function(kjit_unit_tests folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*Test.cpp)
  add_executable(kjit-unit-${name} ${sources})
  target_include_directories(kjit-unit-${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(kjit-unit-${name} PRIVATE
    kjit${name} GTest::gmock GTest::gtest_main)
  # Optimising GoogleTest's macros takes far longer than running them.
  target_compile_options(kjit-unit-${name} PRIVATE -O0)
  if(name STREQUAL "Support")
    target_precompile_headers(kjit-unit-${name} PRIVATE
      ${PROJECT_SOURCE_DIR}/cmake/PrecompiledTests.h)
  else()
    target_precompile_headers(kjit-unit-${name} REUSE_FROM kjit-unit-Support)
  endif()
  add_test(NAME unit-${name} COMMAND kjit-unit-${name}
    --gtest_brief=1 --gtest_output=xml:${reports}/unit-${name}.xml)
  # Each takes seconds, so one that hangs need not hold up the rest.
  set_property(TEST unit-${name} PROPERTY TIMEOUT 300)
  file(GLOB script CONFIGURE_DEPENDS ${folder}/CMakeLists.txt)
  if(script)
    add_subdirectory(${folder})
  endif()
endfunction()

add_subdirectory(Helpers)
file(GLOB folders LIST_DIRECTORIES true CONFIGURE_DEPENDS
  RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} Unit/[A-Z]*)
# Support's comes first, because the others use its precompiled header.
list(REMOVE_ITEM folders Unit/Support)
foreach(folder Unit/Support ${folders} Fuzz)
  kjit_unit_tests(${folder})
endforeach()

configure_file(Lit/lit.site.cfg.py.in Lit/lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${KJIT_LIT} --succinct --verbose --no-progress-bar
  --xunit-xml-output=${reports}/lit.xml ${CMAKE_CURRENT_BINARY_DIR}/Lit)

if(NOT KJIT_BUILD_PYTHON)
  set(ignored --ignore=test/Conformance --ignore=test/Python)
endif()
add_test(NAME pytest COMMAND ${Python_EXECUTABLE} -m pytest --quiet ${ignored}
  --junitxml=${reports}/pytest.xml
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_property(TEST pytest PROPERTY ENVIRONMENT
  KJIT_BIN_DIR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
get_property(suites DIRECTORY PROPERTY TESTS)
set_property(TEST ${suites} APPEND PROPERTY ENVIRONMENT KJIT_CACHE=0 KJIT_VERIFY=1)
if(KJIT_PTXAS)
  cmake_path(GET KJIT_PTXAS PARENT_PATH ptxas_folder)
  set_property(TEST pytest PROPERTY ENVIRONMENT_MODIFICATION
    PATH=path_list_prepend:${ptxas_folder})
endif()
