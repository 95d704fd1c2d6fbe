target_link_libraries(kjit-unit-CAPI PRIVATE kjitStandInDriver)
