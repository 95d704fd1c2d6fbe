# kjit_add_kernels(target file [HEADER name] [OPTIONS flag...])
#
# Compiles a Python file at build time into a header that `target` can include,
# by default named after the file: saxpy.py gives saxpy.h. OPTIONS go to
# `kjit compile`. The header is made again when the file, or one that it
# imports, changes.
function(kjit_add_kernels target file)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" HEADER OPTIONS)
  cmake_path(ABSOLUTE_PATH file NORMALIZE)
  if(NOT ARG_HEADER)
    cmake_path(GET file STEM LAST_ONLY stem)
    set(ARG_HEADER ${stem}.h)
  endif()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/kjit-kernels/${target})
  set(header ${folder}/${ARG_HEADER})
  cmake_path(GET header PARENT_PATH parent)
  file(MAKE_DIRECTORY ${parent})
  add_custom_command(OUTPUT ${header}
    COMMAND kjit::command compile ${file} --emit header -o ${header}
      --depfile ${header}.d ${ARG_OPTIONS}
    DEPENDS ${file} kjit::command
    DEPFILE ${header}.d
    VERBATIM)
  target_sources(${target} PRIVATE ${header})
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
