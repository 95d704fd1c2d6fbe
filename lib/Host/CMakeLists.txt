set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)

kjit_library(Host
  SOURCES
    Argument.cpp
    Array.cpp
    BlockScheduler.cpp
    CpuDevice.cpp
    CudaContext.cpp
    CudaDevice.cpp
    CudaFunction.cpp
    CudaMemory.cpp
    CudaStreams.cpp
    DeviceBase.cpp
    DeviceSet.cpp
    FiberStacks.cpp
    GridRunner.cpp
    HostObject.cpp
    Kernel.cpp
    KernelError.cpp
    LaunchChecks.cpp
    LaunchFacts.cpp
    Npy.cpp
    NpyHeader.cpp
    OutputFiles.cpp
    Overloads.cpp
    Packing.cpp
    Selection.cpp
    Staging.cpp
    WorkerPool.cpp
  USES Compiler Cuda
  LLVM OrcJIT
  LINK Boost::context Threads::Threads)
