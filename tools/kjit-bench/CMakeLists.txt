add_executable(kjit-bench LaunchCost.cpp Main.cpp)
target_link_libraries(kjit-bench PRIVATE kjitCommand ${CMAKE_DL_LIBS})
