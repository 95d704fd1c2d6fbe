kjit_library(Host
  USES Compiler Cuda
  LLVM OrcJIT
  LINK Boost::context Threads::Threads)
