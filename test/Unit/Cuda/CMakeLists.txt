target_link_libraries(kjit-unit-Cuda PRIVATE kjitStandInDriver)
