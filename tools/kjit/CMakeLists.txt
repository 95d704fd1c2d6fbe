find_package(CLI11 2.1 REQUIRED CONFIG)

# Apart, so that the fuzzer can have it without the shared library.
add_library(kjitNpy STATIC Npy.cpp NpyHeader.cpp)
target_include_directories(kjitNpy PUBLIC
  ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)

# All but the command's own options: kjit-bench launches kernels through it.
add_library(kjitCommand STATIC
  Arguments.cpp
  Assumptions.cpp Compile.cpp
  Console.cpp
  Input.cpp
  Numbers.cpp
  OutputFiles.cpp
  Run.cpp)
target_link_libraries(kjitCommand PUBLIC kjitNpy libkjit CLI11::CLI11)

add_executable(kjit Doctor.cpp Main.cpp Trial.cpp)
target_compile_definitions(kjit PRIVATE KJIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(kjit PRIVATE kjitCommand)
kjit_own_cxx_library(kjit)
