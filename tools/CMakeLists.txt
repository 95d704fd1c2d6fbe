add_subdirectory(kjit)
add_subdirectory(kjit-opt)
