add_executable(kjit-syntax-dump DumpFiles.cpp)
target_link_libraries(kjit-syntax-dump PRIVATE kjitSyntax)
