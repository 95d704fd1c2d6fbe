# Three kinds of suite, each a CTest test that leaves a JUnit report:
#   X/*Test.cpp           GoogleTest, one executable per folder
#   X/*.{py,mlir,test}    lit and FileCheck
#   **/test_*.py          pytest

find_package(GTest REQUIRED CONFIG)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
kjit_find_llvm_tool(KJIT_FILECHECK FileCheck)
kjit_find_llvm_tool(KJIT_LIT lit)
find_program(KJIT_PTXAS ptxas
  HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin
  DOC "The ptxas that checks PTX in the tests")

set(reports ${CMAKE_CURRENT_BINARY_DIR}/reports)
file(MAKE_DIRECTORY ${reports})

file(GLOB entries LIST_DIRECTORIES true CONFIGURE_DEPENDS
  RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} [A-Z]*)
foreach(folder IN LISTS entries)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*Test.cpp)
  if(sources)
    add_executable(kjit-unit-${folder} ${sources})
    target_link_libraries(kjit-unit-${folder} PRIVATE
      kjit${folder} GTest::gmock GTest::gtest_main)
    add_test(NAME unit-${folder} COMMAND kjit-unit-${folder}
      --gtest_brief=1 --gtest_output=xml:${reports}/unit-${folder}.xml)
  endif()
  # A folder's own CMakeLists.txt adds the helpers that its tests need.
  file(GLOB script CONFIGURE_DEPENDS ${folder}/CMakeLists.txt)
  if(script)
    add_subdirectory(${folder})
  endif()
endforeach()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${KJIT_LIT} --succinct --verbose --no-progress-bar
  --xunit-xml-output=${reports}/lit.xml ${CMAKE_CURRENT_BINARY_DIR})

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
