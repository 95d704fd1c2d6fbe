# In dependency order: a library uses only those before it.
set(libraries Support Target Cuda Syntax Sema Dialect IRGen Conversion Backend
  Compiler Host)
foreach(library IN LISTS libraries)
  add_subdirectory(${library})
endforeach()
