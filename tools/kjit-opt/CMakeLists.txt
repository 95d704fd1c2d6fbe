add_executable(kjit-opt Main.cpp)
target_link_libraries(kjit-opt PRIVATE kjitConversion)
kjit_link_mlir(kjit-opt MLIROptLib)
