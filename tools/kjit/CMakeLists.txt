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
  ExampleLaunch.cpp
  Input.cpp
  Numbers.cpp
  OutputFiles.cpp
  Run.cpp)
target_link_libraries(kjitCommand PUBLIC kjitNpy libkjit CLI11::CLI11)

# All but `main`: the tests run many command lines in one process.
add_library(kjitCommandLine STATIC CommandLine.cpp Doctor.cpp Trial.cpp)
target_compile_definitions(kjitCommandLine PRIVATE
  KJIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(kjitCommandLine PUBLIC kjitCommand)

add_executable(kjit Main.cpp)
target_link_libraries(kjit PRIVATE kjitCommandLine)
kjit_own_cxx_library(kjit)
