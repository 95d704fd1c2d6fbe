# Programs that embed kjit. With kjit installed under PREFIX:
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX
#   cmake --build build && ctest --test-dir build
#
# KJIT_DEVICE chooses the device.

cmake_minimum_required(VERSION 3.20)
project(kjit-embedding LANGUAGES C CXX)
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 17)
enable_testing()

find_package(kjit 0.1 REQUIRED)

# A program that exits with 77 has found no GPU.
function(add_example name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_example(saxpy saxpy.c kjit::kjit)
add_example(row_medians row_medians.cpp kjit::kjit)
add_example(arrow_columns arrow_columns.cpp kjit::kjit)

# This one needs the driver, and no libkjit.
find_package(CUDAToolkit QUIET)
if(TARGET CUDA::cuda_driver)
  add_example(ahead_of_time ahead_of_time.c CUDA::cuda_driver)
  kjit_add_kernels(ahead_of_time kernels.py OPTIONS --arch sm_75 --ptx-version 7.8)
  find_library(INSTALLED_DRIVER libcuda.so.1 PATHS ENV LD_LIBRARY_PATH
    /usr/local/nvidia/lib64)
  if(NOT INSTALLED_DRIVER)
    set_tests_properties(ahead_of_time PROPERTIES DISABLED ON)
  endif()
endif()

find_package(rmm QUIET)
if(rmm_FOUND)
  add_example(rmm_pool rmm_pool.cpp kjit::kjit rmm::rmm)
endif()
