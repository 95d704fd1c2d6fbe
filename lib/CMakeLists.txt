set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)

# In dependency order: a library uses only those before it.
set(libraries Support Types ABI Target Cuda Syntax Sema Dialect IRGen Conversion
  Backend Compiler Host CAPI)
foreach(library IN LISTS libraries)
  add_subdirectory(${library})
endforeach()

# libkjit holds them all, and exports only what KJIT_EXPORT marks. Users load
# other copies of LLVM beside it.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/libkjit.map)
list(TRANSFORM libraries PREPEND kjit OUTPUT_VARIABLE targets)
list(TRANSFORM targets REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
add_library(libkjit SHARED NoStaticDestructors.cpp)
target_link_libraries(libkjit PRIVATE
  -Wl,--whole-archive ${archives} -Wl,--no-whole-archive ${targets})
target_link_options(libkjit PRIVATE LINKER:--version-script=${exports}
  LINKER:--no-undefined LINKER:--as-needed LINKER:-Bsymbolic-functions)
kjit_own_cxx_library(libkjit)
target_link_options(libkjit PRIVATE LINKER:--wrap=__cxa_atexit LINKER:-z,nodelete)
target_include_directories(libkjit INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(libkjit PROPERTIES
  OUTPUT_NAME kjit EXPORT_NAME kjit
  LINKER_LANGUAGE CXX LINK_DEPENDS ${exports})
