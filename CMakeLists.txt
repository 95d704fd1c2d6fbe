cmake_minimum_required(VERSION 3.25)

set(version_file ${CMAKE_CURRENT_SOURCE_DIR}/python/kjit/_version.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${version_file})
file(STRINGS ${version_file} version_line REGEX "^__version__")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(kjit VERSION ${version} LANGUAGES C CXX)

option(KJIT_ASSERTIONS "Keep assertions" OFF)
option(KJIT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(KJIT_BUILD_PYTHON "Build the Python package's native module" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(KjitToolchain)
include(KjitLLVM)
include(KjitLibrary)

if(SKBUILD)
  # pip put cuda.h among the build requirements.
  list(TRANSFORM CMAKE_PREFIX_PATH APPEND /nvidia/cu13/include
    OUTPUT_VARIABLE wheel_headers)
  list(APPEND CMAKE_INCLUDE_PATH ${wheel_headers})
endif()

add_subdirectory(runtime)
add_subdirectory(lib)
add_subdirectory(tools)
include(KjitInstall)

if(KJIT_BUILD_PYTHON)
  add_subdirectory(python)
  include(KjitWheel)
endif()

if(KJIT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
