set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)

kjit_library(Host
  USES Compiler Cuda
  LLVM OrcJIT
  LINK Boost::context Threads::Threads)
