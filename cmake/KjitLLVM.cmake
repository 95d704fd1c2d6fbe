# Finds LLVM and MLIR 22, and links them statically.

find_package(MLIR CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT MLIR_FOUND)
  message(FATAL_ERROR "Building kjit needs LLVM and MLIR 22, which were not "
    "found. On Debian, install the packages in "
    "tools/dev-support/apt-packages.txt. With an LLVM of your own, set the "
    "environment variable MLIR_DIR to its lib/cmake/mlir. A wheel of kjit needs "
    "no LLVM.")
endif()
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "kjit needs LLVM and MLIR 22, but ${MLIR_DIR} holds "
    "${LLVM_PACKAGE_VERSION}. Set MLIR_DIR to the lib/cmake/mlir of version 22.")
endif()
if(NOT "NVPTX" IN_LIST LLVM_TARGETS_TO_BUILD)
  message(FATAL_ERROR "The LLVM in ${LLVM_DIR} was built without NVPTX.")
endif()

# Sets `variable` to a program of the LLVM that was found.
function(kjit_find_llvm_tool variable name)
  find_program(${variable} NAMES ${name} ${name}-${LLVM_VERSION_MAJOR}
    HINTS ${LLVM_TOOLS_BINARY_DIR} NAMES_PER_DIR REQUIRED)
endfunction()

# Distributions point MLIR's archives at the shared libLLVM, which is large,
# slow to load, and clashes with the LLVMs of Numba and Triton. This points
# `target` and all that it needs at LLVM's own archives instead.
function(kjit_use_static_llvm target)
  get_target_property(done ${target} KJIT_STATIC)
  get_target_property(needs ${target} INTERFACE_LINK_LIBRARIES)
  if(done OR NOT needs)
    return()
  endif()
  list(TRANSFORM needs REPLACE "^LLVM$"
    "LLVMCore;LLVMAsmParser;LLVMBitWriter;LLVMFrontendOpenMP;LLVMTransformUtils")
  set_target_properties(${target} PROPERTIES
    KJIT_STATIC ON INTERFACE_LINK_LIBRARIES "${needs}")
  foreach(need IN LISTS needs)
    if(need MATCHES "^MLIR" AND TARGET ${need})
      kjit_use_static_llvm(${need})
    endif()
  endforeach()
endfunction()

# kjit_link_mlir(target MLIRTarget...)
function(kjit_link_mlir target)
  foreach(library IN LISTS ARGN)
    kjit_use_static_llvm(${library})
  endforeach()
  target_link_libraries(${target} PUBLIC ${ARGN})
endfunction()
