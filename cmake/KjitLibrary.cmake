# kjit_library(Name [GENERATED source ...] [USES Other ...] [LLVM component ...]
#              [MLIR MLIRTarget ...] [LINK target ...])
#
# Declares the static library kjitName, of all the sources in this folder. One
# that names MLIR targets shares the precompiled MLIR header, and the others a
# smaller one. The LLVM dialect is so large that its users have their own.
function(kjit_library name)
  cmake_parse_arguments(ARG "" "" "GENERATED;USES;LLVM;MLIR;LINK" ${ARGN})
  set(target kjit${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(${target} STATIC ${sources} ${ARG_GENERATED})
  target_include_directories(${target} PUBLIC
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/runtime/include)
  target_include_directories(${target} SYSTEM PUBLIC
    ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} ${PROJECT_BINARY_DIR}/include)

  list(TRANSFORM ARG_USES PREPEND kjit)
  llvm_map_components_to_libnames(llvm_libraries support ${ARG_LLVM})
  kjit_link_mlir(${target} ${ARG_MLIR})
  target_link_libraries(${target}
    PUBLIC ${ARG_USES} ${llvm_libraries}
    PRIVATE ${ARG_LINK})

  if(ARG_MLIR AND name STREQUAL "Dialect")
    target_precompile_headers(${target} PRIVATE
      ${PROJECT_SOURCE_DIR}/cmake/PrecompiledMLIR.h)
  elseif("MLIRLLVMDialect" IN_LIST ARG_MLIR)
    target_precompile_headers(${target} PRIVATE
      ${PROJECT_SOURCE_DIR}/cmake/PrecompiledLLVMDialect.h)
  elseif(ARG_MLIR)
    target_precompile_headers(${target} REUSE_FROM kjitDialect)
  elseif(name STREQUAL "Support")
    target_precompile_headers(${target} PRIVATE
      ${PROJECT_SOURCE_DIR}/cmake/PrecompiledBasics.h)
  else()
    target_precompile_headers(${target} REUSE_FROM kjitSupport)
  endif()
endfunction()

# kjit_own_cxx_library(target)
#
# Links the C++ library into `target`, and hides it. A process has only one
# libstdc++.so.6, and the system's may be too old for what is loaded later, such
# as conda's Numba. Exceptions and standard types pass between such copies, but
# each has its own `std::uncaught_exceptions()` and error categories.
function(kjit_own_cxx_library target)
  target_link_options(${target} PRIVATE
    -static-libstdc++ LINKER:--exclude-libs,libstdc++.a)
endfunction()

# kjit_embed(variable name file)
#
# Sets `variable` to a source that defines `std::string_view kjit::name()`,
# which returns the bytes of `file`.
function(kjit_embed variable name file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  add_custom_command(OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DINPUT=${file} -DOUTPUT=${source}
      -P ${PROJECT_SOURCE_DIR}/cmake/EmbedFile.cmake
    DEPENDS ${file} ${PROJECT_SOURCE_DIR}/cmake/EmbedFile.cmake
    VERBATIM)
  set(${variable} ${source} PARENT_SCOPE)
endfunction()

# kjit_tablegen(input output flag...)
#
# Runs mlir-tblgen. Both paths are relative to include/kjit/Dialect, and the
# output is appended to KJIT_GENERATED.
function(kjit_tablegen input output)
  kjit_find_llvm_tool(KJIT_MLIR_TBLGEN mlir-tblgen)
  set(input ${PROJECT_SOURCE_DIR}/include/kjit/Dialect/${input})
  set(output ${PROJECT_BINARY_DIR}/include/kjit/Dialect/${output})
  cmake_path(GET output PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${output}
    COMMAND ${KJIT_MLIR_TBLGEN} ${ARGN} ${includes}
      -I${PROJECT_SOURCE_DIR}/include ${input}
      --write-if-changed -o ${output} -d ${output}.d
    DEPENDS ${input}
    DEPFILE ${output}.d
    VERBATIM)
  set(KJIT_GENERATED ${KJIT_GENERATED} ${output} PARENT_SCOPE)
endfunction()
