find_path(KJIT_CUDA_INCLUDE_DIR cudaTypedefs.h
  HINTS ENV CUDA_HOME ENV CUDA_PATH ENV CONDA_PREFIX
  PATHS /usr/local/cuda /opt/cuda
  PATH_SUFFIXES include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include
    targets/sbsa-linux/include
  DOC "The folder with cuda.h and cudaTypedefs.h")
if(NOT KJIT_CUDA_INCLUDE_DIR)
  message(FATAL_ERROR "kjit needs the CUDA driver's headers. Install the CUDA "
    "toolkit or the wheel nvidia-cuda-runtime, and set KJIT_CUDA_INCLUDE_DIR "
    "to the folder that holds cuda.h.")
endif()

kjit_library(Cuda
  USES ABI Target
  LLVM Object
  LINK kjitRuntimeBitcode ${CMAKE_DL_LIBS})
target_include_directories(kjitCuda SYSTEM PUBLIC ${KJIT_CUDA_INCLUDE_DIR})
