# Compiles the device runtime to bitcode, for NVPTX and for the host, and embeds
# both in the static library kjitRuntimeBitcode.

kjit_find_llvm_tool(KJIT_CLANG clang)

set(flags -std=c++20 -O2 -Wall -Wextra -Wno-missing-field-initializers
  -ffreestanding -nostdinc -fno-exceptions -fno-rtti
  -fomit-frame-pointer -fno-convergent-functions -fno-ident)

# Sets `variable` to a source that defines `kjit::<name>RuntimeBitcode()`.
function(kjit_runtime_bitcode variable name)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(OUTPUT ${stem}.bc
    COMMAND ${KJIT_CLANG} ${flags} ${ARGN} -I${CMAKE_CURRENT_SOURCE_DIR}/include
      -MD -MF ${stem}.d -MT ${stem}.bc -c -emit-llvm -o ${stem}.bc
      ${CMAKE_CURRENT_SOURCE_DIR}/NRT.cpp
    DEPENDS NRT.cpp
    DEPFILE ${stem}.d
    COMMENT "Compiling the ${name} runtime to bitcode"
    VERBATIM)
  kjit_embed(source ${name}RuntimeBitcode ${stem}.bc)
  set(${variable} ${source} PARENT_SCOPE)
endfunction()

kjit_runtime_bitcode(nvptx nvptx --target=nvptx64-nvidia-cuda)
kjit_runtime_bitcode(host host --target=${LLVM_HOST_TRIPLE} -fPIC
  -fno-stack-protector)

kjit_embed(header nrtHeader ${CMAKE_CURRENT_SOURCE_DIR}/include/nrt.cuh)

add_library(kjitRuntimeBitcode STATIC ${nvptx} ${host} ${header})
target_include_directories(kjitRuntimeBitcode PUBLIC include)

# The same source as ordinary code, for the unit tests.
add_library(kjitRuntimeNative STATIC EXCLUDE_FROM_ALL NRT.cpp)
target_include_directories(kjitRuntimeNative PUBLIC include)
