add_subdirectory(kjit)
add_subdirectory(kjit-bench)
add_subdirectory(kjit-opt)
