kjit_library(Host
  USES Compiler Cuda
  LLVM OrcJIT
  LINK Boost::context Threads::Threads)
target_include_directories(kjitHost PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
