# An object file for the CPU device to load, with the runtime's real bitcode.
set(object ${CMAKE_CURRENT_BINARY_DIR}/Kernels.o)
set(bitcode ${PROJECT_BINARY_DIR}/runtime/host.bc)
add_custom_command(OUTPUT ${object}
  COMMAND ${KJIT_CLANG} -std=c++20 -O2 -fPIC -fno-exceptions
    -I${PROJECT_SOURCE_DIR}/runtime/include -Xclang -mlink-bitcode-file
    -Xclang ${bitcode} -c ${CMAKE_CURRENT_SOURCE_DIR}/Cpu/Kernels.cpp -o ${object}
  DEPENDS Cpu/Kernels.cpp kjitRuntimeBitcode
    ${PROJECT_SOURCE_DIR}/runtime/include/kjit/Runtime/Cpu.h
  VERBATIM)
kjit_embed(source testKernelsObject ${object})
add_library(kjitTestKernels STATIC ${source})

target_include_directories(kjit-unit-Host PRIVATE ${PROJECT_SOURCE_DIR}/lib/Host)
target_link_libraries(kjit-unit-Host PRIVATE
  kjitRuntimeNative kjitStandInDriver kjitTestKernels)
