# It stays out of the build's lib folder, where libkjit would find it.
add_library(kjitStandInDriver SHARED StandInDriver.cpp StandInLinker.cpp)
set_target_properties(kjitStandInDriver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand-in)
target_include_directories(kjitStandInDriver SYSTEM PUBLIC
  ${KJIT_CUDA_INCLUDE_DIR})

add_executable(kjit-command-server CommandServer.cpp)
target_link_libraries(kjit-command-server PRIVATE kjitCommandLine)
kjit_own_cxx_library(kjit-command-server)
# Or after building only the command, the tests would run its earlier code.
add_dependencies(kjit kjit-command-server)
